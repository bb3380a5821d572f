//! Seeded jobs that vary everything that decides a pod's size.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::spellings::{boolean, cpu, padded, percent, pick, size, size_or_bare_mib};
use super::templates;
use crate::support::oracle::{Input, Language};

const FACTORS: [&str; 8] = ["0.05", "0.1", "0.10", ".25", "0.333", "0.4", "0.99", "2e-1"];

/// Settings that some or all versions reject, or that look as if they should.
const DOUBTFUL: &[&[(&str, &str)]] = &[
    &[("spark.executor.memory", "1.5g")],
    &[("spark.executor.memory", "2Gi")],
    &[("spark.executor.memory", "2 g")],
    &[("spark.executor.memory", "-1g")],
    &[("spark.executor.memory", "")],
    &[("spark.driver.memory", "0.5g")],
    &[("spark.driver.memory", "2048MiB")],
    &[("spark.driver.memory", "2gigs")],
    &[("spark.executor.memoryOverhead", "512Mi")],
    &[("spark.executor.memoryOverhead", "10%")],
    &[("spark.driver.memoryOverhead", "0.1")],
    &[("spark.executor.minMemoryOverhead", "0")],
    &[("spark.driver.minMemoryOverhead", "half")],
    &[("spark.executor.memoryOverheadFactor", "0")],
    &[("spark.driver.memoryOverheadFactor", "-0.1")],
    &[("spark.driver.memoryOverheadFactor", "20%")],
    &[("spark.executor.memoryOverheadFactor", "1.5")],
    &[("spark.kubernetes.memoryOverheadFactor", "0")],
    &[("spark.kubernetes.memoryOverheadFactor", "1")],
    &[("spark.kubernetes.memoryOverheadFactor", "2.5")],
    &[("spark.kubernetes.memoryOverheadFactor", "-0.5")],
    &[("spark.executor.cores", "1.5")],
    &[("spark.executor.cores", "+2")],
    &[("spark.executor.cores", "500m")],
    &[("spark.executor.cores", "0")],
    &[("spark.driver.cores", "0.5")],
    &[("spark.driver.cores", "0")],
    &[("spark.executor.pyspark.memory", "1.5g")],
    &[("spark.memory.offHeap.enabled", "yes")],
    &[("spark.memory.offHeap.enabled", "true"), ("spark.memory.offHeap.size", "0")],
    &[("spark.memory.offHeap.enabled", "true"), ("spark.memory.offHeap.size", "2048")],
    &[("spark.memory.offHeap.enabled", "true"), ("spark.memory.offHeap.size", "1GiB")],
    &[("spark.kubernetes.local.dirs.tmpfs", "1")],
    &[
        ("spark.kubernetes.executor.request.cores", "2"),
        ("spark.kubernetes.executor.limit.cores", "1500m"),
    ],
];

/// Every seventh job takes the next doubtful entry.
pub fn generate(seed: u64) -> Input {
    let mut job = Settings { rng: Rng::with_seed(seed), conf: BTreeMap::new() };
    let language = pick(
        &mut job.rng,
        &[Language::Java, Language::Java, Language::Python, Language::Python, Language::R],
    );
    for role in ["driver", "executor"] {
        job.cores(role);
        job.memory(role);
    }
    job.memory_beside_the_heap();
    job.inexact_overhead();
    job.executor_environment();
    job.local_dirs();
    let driver_template = job.template("driver");
    let executor_template = job.template("executor");

    if seed.is_multiple_of(7) {
        let entry = DOUBTFUL[usize::try_from(seed / 7).unwrap() % DOUBTFUL.len()];
        job.conf.extend(entry.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())));
    }
    Input { language, conf: job.conf, driver_template, executor_template }
}

struct Settings {
    rng: Rng,
    conf: BTreeMap<String, String>,
}

impl Settings {
    /// Sets the key in `chance` per cent of jobs.
    fn maybe(&mut self, chance: u8, key: &str, value: impl FnOnce(&mut Rng) -> String) {
        if percent(&mut self.rng, chance) {
            self.conf.insert(key.to_owned(), value(&mut self.rng));
        }
    }

    fn cores(&mut self, role: &str) {
        let mut request = 1000;
        self.maybe(65, &format!("spark.{role}.cores"), |rng| {
            let cores = pick(rng, &[1, 2, 3, 4, 5, 8, 16]);
            request = cores * 1000;
            padded(rng, &cores.to_string())
        });
        self.maybe(35, &format!("spark.kubernetes.{role}.request.cores"), |rng| {
            request = pick(rng, &[100, 250, 500, 1000, 1500, 2000, 3600]);
            cpu(rng, request)
        });
        // Never under the request: newer versions would build no executor to compare.
        self.maybe(40, &format!("spark.kubernetes.{role}.limit.cores"), |rng| {
            let spare = pick(rng, &[0, 0, 1, 200, 500, 1000, 4000]);
            cpu(rng, request + spare)
        });
    }

    fn memory(&mut self, role: &str) {
        self.maybe(85, &format!("spark.{role}.memory"), |rng| {
            // The default factor overtakes the minimum overhead between 3,849 and 3,850 MiB.
            let usual = pick(rng, &[512, 1024, 2048, 3849, 3850, 4096, 5800, 10_000, 65_536]);
            let any = rng.u64(450..40_000);
            let mib = pick(rng, &[usual, any]);
            if percent(rng, 8) { mib.to_string() } else { size(rng, mib) }
        });
        self.maybe(25, &format!("spark.{role}.memoryOverhead"), |rng| {
            let mib = pick(rng, &[0, 0, 100, 384, 512, 1000, 4096]);
            size_or_bare_mib(rng, mib)
        });
        self.maybe(25, &format!("spark.{role}.memoryOverheadFactor"), factor);
        self.maybe(20, &format!("spark.{role}.minMemoryOverhead"), |rng| {
            let mib = pick(rng, &[1, 128, 500, 1024, 3000]);
            size_or_bare_mib(rng, mib)
        });
    }

    fn memory_beside_the_heap(&mut self) {
        self.maybe(25, "spark.kubernetes.memoryOverheadFactor", factor);
        self.maybe(35, "spark.executor.pyspark.memory", |rng| {
            let mib = pick(rng, &[0, 256, 700, 2048]);
            size_or_bare_mib(rng, mib)
        });
        if percent(&mut self.rng, 35) {
            self.maybe(85, "spark.memory.offHeap.enabled", mostly_true);
            self.maybe(100, "spark.memory.offHeap.size", |rng| {
                let mib = pick(rng, &[1, 300, 1024, 5000]);
                let bytes = (mib << 20) + rng.u64(..1 << 20);
                if percent(rng, 25) { bytes.to_string() } else { size(rng, mib) }
            });
        }
    }

    /// In doubles each of these products is just under a whole number, so truncating loses a MiB.
    fn inexact_overhead(&mut self) {
        if percent(&mut self.rng, 6) {
            let role = pick(&mut self.rng, &["driver", "executor"]);
            self.maybe(100, &format!("spark.{role}.memory"), |_| "5800m".to_owned());
            self.maybe(100, "spark.kubernetes.memoryOverheadFactor", |rng| {
                pick(rng, &["0.29", "0.57", "0.7"]).to_owned()
            });
        }
    }

    fn executor_environment(&mut self) {
        self.maybe(10, "spark.executorEnv.SPARK_EXECUTOR_MEMORY", |rng| {
            pick(rng, &["512m", "4g", "3G", "2097152k", "512Mi"]).to_owned()
        });
        self.maybe(10, "spark.executorEnv.SPARK_EXECUTOR_CORES", |rng| rng.u8(1..=8).to_string());
    }

    fn local_dirs(&mut self) {
        self.maybe(20, "spark.kubernetes.local.dirs.tmpfs", mostly_true);
        self.maybe(25, "spark.local.dir", |rng| pick(rng, &["/a", "/a,/b", "/a,/b,/c"]).to_owned());
    }

    fn template(&mut self, role: &str) -> Option<String> {
        percent(&mut self.rng, 35).then(|| {
            self.maybe(50, &format!("spark.kubernetes.{role}.podTemplateContainerName"), |rng| {
                pick(rng, &["main", "main", "sidecar", "absent"]).to_owned()
            });
            templates::generate(&mut self.rng)
        })
    }
}

fn factor(rng: &mut Rng) -> String {
    let factor = pick(rng, &FACTORS);
    padded(rng, factor)
}

fn mostly_true(rng: &mut Rng) -> String {
    let value = percent(rng, 80);
    boolean(rng, value)
}
