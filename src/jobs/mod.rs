//! Job names, the table of applications and their pods, and the records that outlive both.

mod bounded;
mod crd;
mod kills;
mod name;
mod outcome;
mod precedent;
mod record;
mod standing;
mod table;
mod turns;

pub use self::bounded::Bounded;
pub use self::crd::{RECORD, definition};
pub use self::kills::{Declared, Kill, Kills, next_limit};
pub use self::name::{JobName, fingerprint, gate_application, record_name};
pub use self::outcome::Outcome;
pub use self::precedent::Precedent;
pub use self::record::{Note, Record, Reserved, Run};
pub use self::standing::Standing;
pub use self::table::{
    Advice, Attempt, Claim, Commitments, Died, Fleet, Identity, Key, MAX_RECORDS,
    MAX_RECORDS_IN_NAMESPACE, Part, Placed, PodId, Recalled, RecordUpdate, Revision, Sighting,
    Stored, Survivors, Table, Worth,
};
