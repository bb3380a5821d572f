use std::process::ExitCode;

// A review is mostly small allocations, which this makes cheaper than glibc does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    sparkfit::commands::run()
}
