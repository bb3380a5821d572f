//! The programs that start Spark, by their scripts' and their classes' names.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Program {
    #[default]
    Submit,
    Shell,
    PySpark,
    SparkR,
    Sql,
    ConnectServer,
    ThriftServer,
    /// Of a standalone cluster.
    Worker,
    Master,
}

/// The first name of each program is its usual one.
const SCRIPTS: [(&str, Program); 13] = [
    ("spark-submit", Program::Submit),
    ("spark2-submit", Program::Submit),
    ("spark3-submit", Program::Submit),
    ("spark-shell", Program::Shell),
    ("spark-connect-shell", Program::Shell),
    ("pyspark", Program::PySpark),
    ("sparkR", Program::SparkR),
    ("spark-sql", Program::Sql),
    ("start-connect-server.sh", Program::ConnectServer),
    ("start-thriftserver.sh", Program::ThriftServer),
    ("start-worker.sh", Program::Worker),
    ("start-slave.sh", Program::Worker),
    ("start-master.sh", Program::Master),
];

/// Each is under `org.apache.spark`.
const CLASSES: [(&str, Program); 7] = [
    ("deploy.SparkSubmit", Program::Submit),
    ("repl.Main", Program::Shell),
    ("sql.hive.thriftserver.SparkSQLCLIDriver", Program::Sql),
    ("sql.connect.service.SparkConnectServer", Program::ConnectServer),
    ("sql.hive.thriftserver.HiveThriftServer2", Program::ThriftServer),
    ("deploy.worker.Worker", Program::Worker),
    ("deploy.master.Master", Program::Master),
];

impl Program {
    /// By the path of its script.
    pub fn at(path: &str) -> Option<Self> {
        let name = super::base_name(path);
        let name = name.strip_suffix(".cmd").unwrap_or(name);
        SCRIPTS.into_iter().find(|&(script, _)| script == name).map(|(_, program)| program)
    }

    pub fn of_class(class: &str) -> Option<Self> {
        let class = class.strip_prefix("org.apache.spark.")?;
        CLASSES.into_iter().find(|&(known, _)| known == class).map(|(_, program)| program)
    }

    pub fn name(self) -> &'static str {
        SCRIPTS.into_iter().find(|&(_, program)| program == self).map_or("", |(script, _)| script)
    }

    /// Whether it takes spark-submit's options.
    pub fn submits(self) -> bool {
        !matches!(self, Self::Worker | Self::Master)
    }

    /// Whether it is a server, whose heap `SPARK_DAEMON_MEMORY` sets.
    pub fn is_daemon(self) -> bool {
        matches!(self, Self::ConnectServer | Self::ThriftServer)
    }

    /// A cheap test that passes every text that may start one of these.
    pub fn is_named_in(text: &str) -> bool {
        (text.contains("spark") || text.contains("start-"))
            && (text.contains("org.apache.spark.deploy.")
                || text.contains("spark-daemon.sh")
                || SCRIPTS.iter().any(|(script, _)| text.contains(script)))
    }
}
