import java.util.Random;
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_DDRM;
import org.ejml.dense.row.NormOps_DDRM;
import org.ejml.dense.row.RandomMatrices_DDRM;
import org.ejml.dense.row.factory.DecompositionFactory_DDRM;

/** EJML multiplies matrices, solves a least-squares problem and finds eigenvalues. */
final class WarmEjml {
    public static void main(String[] arguments) throws Exception {
        var random = new Random(1);
        DMatrixRMaj samples = RandomMatrices_DDRM.rectangle(200, 80, random), targets = RandomMatrices_DDRM.rectangle(200, 10, random);
        Warm.measure(() -> {
            var weights = new DMatrixRMaj(80, 10);
            CommonOps_DDRM.solve(samples, targets, weights);
            DMatrixRMaj covariance = CommonOps_DDRM.multTransA(samples, samples, null);
            var eigen = DecompositionFactory_DDRM.eig(80, true, true);
            eigen.decompose(covariance.copy());
            CommonOps_DDRM.invert(covariance);
            return Math.round(1000 * (NormOps_DDRM.normF(weights) + eigen.getEigenvalue(0).real + CommonOps_DDRM.trace(covariance)));
        });
    }
}
