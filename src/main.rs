use std::process::ExitCode;

// It hands a review the blocks that the last one freed, which are still in the CPU's cache.
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

fn main() -> ExitCode {
    sparkfit::commands::run()
}
