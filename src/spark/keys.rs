//! The names of Spark's settings and variables.

use crate::workload::Role;

pub struct RoleKeys {
    pub cores: &'static str,
    pub memory: &'static str,
    pub overhead: &'static str,
    /// A deprecated name of `overhead` that Spark still reads, on Kubernetes too.
    pub yarn_overhead: &'static str,
    pub overhead_factor: &'static str,
    pub min_overhead: &'static str,
    pub default_java_options: &'static str,
    pub java_options: &'static str,
    pub cpu_request: &'static str,
    pub cpu_limit: &'static str,
    pub template: &'static str,
    pub template_container: &'static str,
    pub excluded_steps: &'static str,
    pub env_prefix: &'static str,
    pub secret_env_prefix: &'static str,
    pub volume_prefix: &'static str,
    pub annotation_prefix: &'static str,
}

macro_rules! role_keys {
    ($role:literal, $env_prefix:literal) => {
        RoleKeys {
            cores: concat!("spark.", $role, ".cores"),
            memory: concat!("spark.", $role, ".memory"),
            overhead: concat!("spark.", $role, ".memoryOverhead"),
            yarn_overhead: concat!("spark.yarn.", $role, ".memoryOverhead"),
            overhead_factor: concat!("spark.", $role, ".memoryOverheadFactor"),
            min_overhead: concat!("spark.", $role, ".minMemoryOverhead"),
            default_java_options: concat!("spark.", $role, ".defaultJavaOptions"),
            java_options: concat!("spark.", $role, ".extraJavaOptions"),
            cpu_request: concat!("spark.kubernetes.", $role, ".request.cores"),
            cpu_limit: concat!("spark.kubernetes.", $role, ".limit.cores"),
            template: concat!("spark.kubernetes.", $role, ".podTemplateFile"),
            template_container: concat!("spark.kubernetes.", $role, ".podTemplateContainerName"),
            excluded_steps: concat!("spark.kubernetes.", $role, ".pod.excludedFeatureSteps"),
            env_prefix: $env_prefix,
            secret_env_prefix: concat!("spark.kubernetes.", $role, ".secretKeyRef."),
            volume_prefix: concat!("spark.kubernetes.", $role, ".volumes."),
            annotation_prefix: concat!("spark.kubernetes.", $role, ".annotation."),
        }
    };
}

pub const DRIVER: RoleKeys = role_keys!("driver", "spark.kubernetes.driverEnv.");
pub const EXECUTOR: RoleKeys = role_keys!("executor", "spark.executorEnv.");

pub fn of(role: Role) -> &'static RoleKeys {
    match role {
        Role::Driver => &DRIVER,
        Role::Executor | Role::Worker => &EXECUTOR,
    }
}

pub const MASTER: &str = "spark.master";
pub const DRIVER_MASTER: &str = "spark.kubernetes.driver.master";
pub const DEPLOY_MODE: &str = "spark.submit.deployMode";
pub const NAMESPACE: &str = "spark.kubernetes.namespace";
pub const RESOURCE_TYPE: &str = "spark.kubernetes.resource.type";
pub const IMAGE: &str = "spark.kubernetes.container.image";
pub const EXECUTOR_IMAGE: &str = "spark.kubernetes.executor.container.image";
pub const OVERHEAD_FACTOR: &str = "spark.kubernetes.memoryOverheadFactor";
pub const OFF_HEAP_ENABLED: &str = "spark.memory.offHeap.enabled";
pub const OFF_HEAP_SIZE: &str = "spark.memory.offHeap.size";
pub const PYSPARK_MEMORY: &str = "spark.executor.pyspark.memory";
pub const TASK_CPUS: &str = "spark.task.cpus";
pub const TMPFS: &str = "spark.kubernetes.local.dirs.tmpfs";
pub const RECOVERY_MODE: &str = "spark.kubernetes.allocation.recoveryMode.enabled";
pub const INSTANCES: &str = "spark.executor.instances";
pub const CORES_MAX: &str = "spark.cores.max";
pub const DYNAMIC_ENABLED: &str = "spark.dynamicAllocation.enabled";
pub const DYNAMIC_MAX: &str = "spark.dynamicAllocation.maxExecutors";
pub const DYNAMIC_MIN: &str = "spark.dynamicAllocation.minExecutors";
pub const DYNAMIC_INITIAL: &str = "spark.dynamicAllocation.initialExecutors";
pub const STREAMING_DYNAMIC_ENABLED: &str = "spark.streaming.dynamicAllocation.enabled";
pub const STREAMING_DYNAMIC_MIN: &str = "spark.streaming.dynamicAllocation.minExecutors";
pub const STREAMING_DYNAMIC_MAX: &str = "spark.streaming.dynamicAllocation.maxExecutors";

/// Kubeflow's operator puts this label on the executors of each job that it submits.
pub const KUBEFLOW_LABEL: &str =
    "spark.kubernetes.executor.label.sparkoperator.k8s.io/launched-by-spark-operator";

/// The keys that decide how large a job's pods are, and how many.
pub fn sizing() -> impl Iterator<Item = &'static str> {
    let of_roles = [&DRIVER, &EXECUTOR].into_iter().flat_map(|role| {
        [
            role.cores,
            role.memory,
            role.overhead,
            role.yarn_overhead,
            role.overhead_factor,
            role.min_overhead,
            role.cpu_request,
            role.cpu_limit,
            role.template,
        ]
    });
    of_roles.chain([
        OVERHEAD_FACTOR,
        OFF_HEAP_ENABLED,
        OFF_HEAP_SIZE,
        PYSPARK_MEMORY,
        TASK_CPUS,
        INSTANCES,
        CORES_MAX,
        DYNAMIC_ENABLED,
        DYNAMIC_MAX,
        DYNAMIC_MIN,
        DYNAMIC_INITIAL,
    ])
}

pub const EXECUTOR_CORES_VAR: &str = "SPARK_EXECUTOR_CORES";
pub const EXECUTOR_MEMORY_VAR: &str = "SPARK_EXECUTOR_MEMORY";
pub const DRIVER_CORES_VAR: &str = "SPARK_DRIVER_CORES";
pub const DRIVER_MEMORY_VAR: &str = "SPARK_DRIVER_MEMORY";
pub const DAEMON_MEMORY_VAR: &str = "SPARK_DAEMON_MEMORY";

/// The settings for which spark-submit takes a variable, when they are absent.
pub const FALLBACK_VARS: [(&str, &str); 3] = [
    (DRIVER_MEMORY_VAR, DRIVER.memory),
    (EXECUTOR_MEMORY_VAR, EXECUTOR.memory),
    (EXECUTOR_CORES_VAR, EXECUTOR.cores),
];

/// The start of the name of each volume that Spark takes for scratch space.
pub const LOCAL_DIR_PREFIX: &str = "spark-local-dir-";
