//! Rolling a policy out.
