//! Job names, the table of applications and their pods, and the records that outlive both.

mod crd;
mod days;
mod hours;
mod kills;
mod measured;
mod name;
mod note;
mod outcome;
mod precedent;
mod record;
mod run;
mod sample;
mod stamps;
mod standing;
mod table;
mod turns;
mod usage;

pub use self::crd::{RECORD, definition};
pub use self::days::{Day, Earlier, MAX_DAYS, Tally, start_of_day};
pub use self::hours::Hours;
pub use self::kills::{Declared, Kill, Kills, next_limit};
pub use self::measured::Measured;
pub use self::name::{
    JobName, as_label, fingerprint, gate_application, record_name, without_stamps,
};
pub use self::note::Note;
pub use self::outcome::Outcome;
pub use self::precedent::Precedent;
pub use self::record::{Named, Record};
pub use self::run::{End, Reserved, Run};
pub use self::sample::Sample;
pub use self::standing::Standing;
pub use self::table::{
    Address, Advice, Attempt, CHECKPOINT_PERIOD, Claim, Commitments, Died, Fleet, HeldPod,
    Identity, Key, MAX_RECORDS, MAX_RECORDS_IN_NAMESPACE, Notebook, Part, Placed, PodId, Recalled,
    RecordUpdate, Revision, Round, Sighting, Stored, Survivors, Table, Worth, end_of,
};
pub use self::usage::{Peaks, Usage};
