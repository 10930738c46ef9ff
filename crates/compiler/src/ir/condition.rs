//! Comparisons of two values of one type.

use super::{Type, named_enum};

named_enum! {
    /// The `U` forms compare integers as unsigned. On floating-point values they, and `Ne`, also hold if an operand is
    /// NaN; the others then fail. References have only `Eq` and `Ne`.
    Condition {
        Eq = "eq",
        Ne = "ne",
        Lt = "lt",
        Le = "le",
        Gt = "gt",
        Ge = "ge",
        ULt = "ult",
        ULe = "ule",
        UGt = "ugt",
        UGe = "uge",
        /// `a & b == 0`.
        NoBits = "nobits",
        /// `a & b != 0`.
        AnyBits = "anybits",
        /// Whether the signed sum or product of two integers fits their type.
        SumFits = "sum_fits",
        SumOverflows = "sum_overflows",
        ProductFits = "product_fits",
        ProductOverflows = "product_overflows",
    }
}

impl Condition {
    pub const fn is_about_overflow(self) -> bool {
        matches!(self, Self::SumFits | Self::SumOverflows | Self::ProductFits | Self::ProductOverflows)
    }

    /// Whether it depends only on how its operands are ordered.
    pub const fn is_order(self) -> bool {
        !matches!(self, Self::NoBits | Self::AnyBits) && !self.is_about_overflow()
    }

    /// The condition that holds exactly when this one fails, for operands of type `ty`.
    pub const fn negated(self, ty: Type) -> Self {
        use Condition::*;
        match (self, ty.is_floating()) {
            (Eq, _) => Ne,
            (Ne, _) => Eq,
            (NoBits, _) => AnyBits,
            (AnyBits, _) => NoBits,
            (SumFits, _) => SumOverflows,
            (SumOverflows, _) => SumFits,
            (ProductFits, _) => ProductOverflows,
            (ProductOverflows, _) => ProductFits,
            (Lt, false) | (ULt, true) => Ge,
            (Le, false) | (ULe, true) => Gt,
            (Gt, false) | (UGt, true) => Le,
            (Ge, false) | (UGe, true) => Lt,
            (ULt, false) | (Lt, true) => UGe,
            (ULe, false) | (Le, true) => UGt,
            (UGt, false) | (Gt, true) => ULe,
            (UGe, false) | (Ge, true) => ULt,
        }
    }

    /// The condition that gives the same answer with the operands exchanged.
    pub const fn swapped(self) -> Self {
        use Condition::*;
        match self {
            Eq | Ne | NoBits | AnyBits | SumFits | SumOverflows | ProductFits | ProductOverflows => self,
            Lt => Gt,
            Le => Ge,
            Gt => Lt,
            Ge => Le,
            ULt => UGt,
            ULe => UGe,
            UGt => ULt,
            UGe => ULe,
        }
    }
}
