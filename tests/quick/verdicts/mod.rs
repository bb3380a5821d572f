//! Small inputs and their right verdicts.

pub mod cases;

#[test]
fn every_case_holds() {
    cases::hold("verdicts");
}
