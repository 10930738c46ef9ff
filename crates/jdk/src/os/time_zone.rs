//! `java.util.TimeZone`.

use vm::{Env, Natives, natives};

use crate::sys::time_zone;

pub(super) const NATIVES: Natives = natives!(
    "java/util/TimeZone",
    [
        ("getSystemTimeZoneID", "(Ljava/lang/String;)Ljava/lang/String;", |env: &mut Env| env
            .blocking(time_zone::name)),
        ("getSystemGMTOffsetID", "()Ljava/lang/String;", offset_id),
    ]
);

fn offset_id(env: &mut Env) -> String {
    match env.blocking(time_zone::offset) / 60 {
        0 => "GMT".to_owned(),
        minutes => {
            format!("GMT{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60)
        }
    }
}
