//! Sizes that Spark rejects, and that an operator may convert before Spark sees them.

use crate::amount::{Amount, Memory};
use crate::spark::Submission;
use crate::workload::{Place, Workload};

impl Submission {
    /// A Kubernetes-style size such as `4Gi` in one of Kubeflow's own memory fields works if the
    /// operator converts it, and which operator will run the job is not known.
    pub(super) fn excuse_converted_sizes(&self, workload: &mut Workload) {
        for pod in &mut workload.pods {
            let Some(added) = &self.inputs(pod.role).additions else {
                continue;
            };
            for invalid in &mut pod.problems.invalid {
                let Place::Field(path) = invalid.origin.written_at() else { continue };
                let field = path.strip_prefix(&added.path);
                let binary =
                    |text: &str| text.ends_with('i') && Memory::from_quantity(text).is_some();
                if matches!(field, Some(".memory" | ".memoryOverhead"))
                    && invalid.text.as_deref().is_some_and(binary)
                {
                    invalid.in_doubt = true;
                    invalid.reason.push_str(", unless the operator converts it");
                }
            }
        }
    }
}
