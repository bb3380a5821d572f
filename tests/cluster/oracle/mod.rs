//! Real Spark as the authority on the pods that settings give.
