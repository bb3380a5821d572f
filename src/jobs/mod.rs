//! Job names, what is remembered of a job, and how two memories merge.

mod crd;
mod fleet;
mod kills;
mod ledger;
mod name;
mod precedent;
mod record;
mod standing;

pub use self::crd::{RECORD, definition};
pub use self::fleet::{Census, Fleet};
pub use self::kills::{Declared, Kill, Kills, next_limit};
pub use self::ledger::{
    Change, Identity, Judged, Ledger, MAX_RECORDS, MAX_RECORDS_IN_NAMESPACE, Part, Placed,
    Recalled, SeenPod, Stored, Version, Worth,
};
pub use self::name::{JobName, fingerprint, gate_application, record_name};
pub use self::precedent::Precedent;
pub use self::record::{Note, Record, Reserved, Run, Verdict};
pub use self::standing::Standing;
