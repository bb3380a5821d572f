//! Finding Spark in a container's command and in a script.

use sparkfit::spark::keys;
use sparkfit::spark::launcher::{self, Command, Found, Program};
use sparkfit::spark::shell::{ScriptBudget, Unread};

fn in_container(words: &[&str]) -> Found {
    let env = |name: &str| (name == "INHERITED").then(|| "3g".into());
    launcher::in_container(words, &env, &mut ScriptBudget::default())
}

fn in_shell(script: &str) -> Found {
    in_container(&["/bin/bash", "-ec", script])
}

#[track_caller]
fn only_command(found: &Found) -> Command {
    assert_eq!((found.starts.len(), found.unread), (1, None), "{found:?}");
    found.starts[0].command().unwrap()
}

fn heap(command: &Command) -> Option<&str> {
    command.settings.text(keys::DRIVER.memory)
}

#[test]
fn the_launcher_is_found_wherever_a_script_runs_it() {
    for script in [
        "pip install -q pyspark && RUN",
        "pip install pyspark --upgrade; which spark-submit; spark-submit --version; RUN",
        "echo spark-submit --driver-memory 1g\ncommand -v spark-submit || exit 1\nexec RUN",
        "# spark-submit --driver-memory 1g\nRUN 2>&1 | tee log",
        "if true; then for a in 1 2; do RUN; done; fi",
        "case $1 in run) (cd /app; RUN) ;; esac",
        "out=$(RUN)",
        "main() { RUN; }; main; main",
        "unused() { RUN; }",
        "A=1 nohup time sudo -u spark env B=2 timeout -s KILL 1h RUN &",
        "/usr/bin/tini -s -- /opt/entrypoint.sh RUN",
        "retry 3 RUN",
        "su spark -c 'RUN'",
        "bash -o pipefail -lc \"RUN\"",
        "command='RUN'; eval \"$command\"",
        "command=(RUN); \"${command[@]}\"",
        "$HOME/$VERSION/bin/RUN",
        "\"${SPARK_HOME}\"/bin/RUN",
        "a=1 b=2\nRUN",
        "echo 'données {\u{10ffff}..1}' {\u{10ffff}..1}; RUN",
    ] {
        let found = in_shell(&script.replace("RUN", "spark-submit --driver-memory 9g app.py"));
        assert_eq!(heap(&only_command(&found)), Some("9g"), "{script}");
        assert!(found.driver().is_some(), "{script}");
    }
}

#[test]
fn a_launcher_that_is_only_named_starts_nothing() {
    for script in [
        "pip install pyspark",
        "sudo pip install -U pyspark",
        "ls -l /opt/spark/bin/spark-submit",
        "echo 'spark-submit --master local'",
        "cat > run.sh <<E\nspark-submit --master local\nE",
        "spark-submit --kill etl:driver --master k8s://host",
        "kubectl delete pod spark-submit",
        "docker run --name pyspark image",
    ] {
        let found = in_shell(script);
        assert_eq!((found.starts, found.unread), (Vec::new(), None), "{script}");
    }
}

#[test]
fn a_launcher_in_another_container_is_not_this_ones_driver() {
    for prefix in ["kubectl exec pod --", "$KUBECTL exec pod --", "docker exec -it c", "ssh host"] {
        let found = in_shell(&format!("{prefix} spark-submit --driver-memory 9g app.py"));
        assert_eq!(heap(&only_command(&found)), Some("9g"), "{prefix}");
        assert!(found.driver().is_none(), "{prefix}");
    }
}

#[test]
fn plain_assignments_are_followed_and_any_other_value_is_unknown() {
    for (script, expected) in [
        ("M=2g; RUN $M", "2g"),
        ("export N=2; M=\"${N}g\"; RUN \"$M\"", "2g"),
        ("M=2; M+=g; RUN $M", "2g"),
        ("M=1g; M=2g RUN $M", "1g"),
        ("M=2g; RUN ${M:-1g}", "2g"),
        ("RUN $INHERITED", "3g"),
        ("RUN 2\\\n'g'", "2g"),
        ("RUN `# the heap` \\\n 2g", "2g"),
        ("RUN 2>&1 2g", "2g"),
        ("none=(); RUN \"${none[@]}\" 2g", "2g"),
        ("f() { RUN $1; }; f 2g", "2g"),
        ("f() { RUN $M; }; M=2g; f", "2g"),
        ("true && M=2g && RUN $M", "2g"),
        ("export M=2g; sh -c 'RUN $M'", "2g"),
        ("M=2g; sh -c 'RUN $M'", "$?"),
        ("RUN $M", "$?"),
        ("RUN ${M:-1g}", "$?"),
        ("RUN $(free)g", "$?g"),
        ("RUN $((1 + 1))g", "$?g"),
        ("M=1g; if big; then M=2g; fi; RUN $M", "$?"),
        ("M=1g; big && M=2g; RUN $M", "$?"),
        ("M=1g; if big; then M=2g; else RUN $M; fi", "$?"),
        ("M=1g; for M in 2g 3g; do RUN $M; done", "$?"),
        ("M=1g; read M; RUN $M", "$?"),
        ("M=1; ((M++)); RUN ${M}g", "$?g"),
        ("M=1g; . ./env.sh; RUN $M", "$?"),
        ("export $(cat .env); RUN $INHERITED", "$?"),
        ("M=1g; command . ./env.sh; RUN $M", "$?"),
        ("M=1g; builtin read M; RUN $M", "$?"),
        ("M=; : ${M:=2g}; RUN $M", "$?"),
        ("M=2g; : ${M:=1g}; RUN $M", "2g"),
        ("declare -i M=2; RUN ${M}g", "2g"),
        ("declare -i M=1+1; RUN ${M}g", "$?g"),
        ("N=2g; declare -n M=N; RUN $M", "$?"),
        ("IFS=,; M=2g,a.jar; RUN $M", "2g"),
        ("IFS=$'\\n\\t'; M='2g a.jar'; RUN $M", "2g"),
        ("M=; if [ -n \"$M\" ]; then RUN $M; fi", "$?"),
        ("M=auto; if [[ ${M} != auto ]] && true; then RUN $M; fi", "$?"),
        ("M=auto; test $M = auto || RUN $M", "$?"),
        ("M=auto; case $M in auto) ;; *) RUN $M ;; esac", "$?"),
        ("f() { if [ $# -gt 1 ]; then RUN $2; fi; }; f 1", "$?"),
        ("M=; f() { [ -z \"$M\" ] && return; RUN $M; }; f", "$?"),
        ("M=2g; [ -z \"$M\" ] && exit 1; RUN $M", "2g"),
        ("M=2g; if [ -f a.jar ]; then RUN $M; fi", "2g"),
    ] {
        let found = in_shell(&script.replace("RUN", "spark-submit --driver-memory"));
        assert_eq!(heap(&only_command(&found)), Some(expected), "{script}");
    }
}

#[test]
fn unknown_options_make_a_command_partial_and_an_unknown_application_does_not() {
    for (script, partial) in [
        ("RUN $JAR", false),
        ("RUN $DIR/app.jar $@", false),
        ("RUN \"$JAR\" --input x", false),
        ("RUN --conf spark.hadoop.fs.$KIND.key=1 app.jar", false),
        ("RUN $OPTIONS app.jar", true),
        ("RUN --conf \"$PAIR\" app.jar", true),
        ("RUN \"${OPTIONS[@]}\"", true),
        ("o='--name a'; if big; then o=\"$o --executor-cores 8\"; fi; RUN $o app.jar", true),
        ("o=(--name a); big && o+=(--executor-cores 8); RUN \"${o[@]}\" app.jar", true),
    ] {
        let found = in_shell(&script.replace("RUN", "spark-submit --driver-memory 2g"));
        let command = only_command(&found);
        assert_eq!((heap(&command), command.partial), (Some("2g"), partial), "{script}");
        assert_eq!(command.error, None, "{script}");
    }
}

#[test]
fn the_shells_and_the_servers_read_on_past_their_own_options() {
    const THRIFT: &str = "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2";
    for (start, expected, is_daemon) in [
        (&["spark-submit", "app.jar"][..], None, false),
        (&["spark-sql", "-f", "q.sql"], Some("8g"), false),
        (&["spark-shell", "-i", "init.scala"], Some("8g"), false),
        (&["sbin/start-connect-server.sh", "--wait"], Some("8g"), true),
        (&["start-thriftserver.sh", "--hiveconf", "a=b"], Some("8g"), true),
        (&["spark-submit", "--class", THRIFT, "spark-internal"], Some("8g"), true),
        (&["spark-daemon.sh", "submit", THRIFT, "1"], Some("8g"), true),
    ] {
        let command = only_command(&in_container(&[start, &["--driver-memory", "8g"]].concat()));
        assert_eq!(
            (heap(&command), command.program.is_daemon()),
            (expected, is_daemon),
            "{start:?}"
        );
    }
}

#[test]
fn a_worker_is_found_with_what_the_script_exports() {
    let found = in_shell(
        "export A=1 B=$(b); C=2; D=3 spark-class org.apache.spark.deploy.worker.Worker -c 2",
    );
    let [start] = &found.starts[..] else { panic!("{found:?}") };
    let exported = start.exported.iter().map(|(name, value)| (name.as_str(), value.as_deref()));
    assert_eq!((start.program, &start.args), (Program::Worker, &vec!["-c".into(), "2".into()]));
    assert!(exported.eq([("A", Some("1")), ("B", None), ("D", Some("3"))]), "{start:?}");
}

#[test]
fn no_command_is_cut() {
    let mut words = vec!["spark-submit"];
    words.extend(["--conf", "spark.a=1"].repeat(4000));
    words.extend(["--driver-memory", "9g", "app.jar"]);
    assert_eq!(heap(&only_command(&in_container(&words))), Some("9g"));
    assert_eq!(heap(&only_command(&in_shell(&words.join(" ")))), Some("9g"));
    let chain = "test -f /some/file && ".repeat(2000) + "spark-submit --driver-memory 9g";
    assert_eq!(heap(&only_command(&in_shell(&chain))), Some("9g"));
}

#[test]
fn a_script_that_is_malformed_or_past_a_limit_is_unread() {
    let calls: Vec<_> = (1..40).map(|n| format!("f{n}() {{ f{0}; f{0}; }}", n - 1)).collect();
    for (script, expected) in [
        ("echo \"open".into(), Unread::Syntax { line: 2 }),
        ("true\n".repeat(60_000), Unread::TooLarge),
        ("( ".repeat(300) + "true" + &" )".repeat(300), Unread::TooDeep),
        ("eval ".repeat(20) + "spark-submit", Unread::TooDeep),
        ("a=x;".to_owned() + &"a=$a$a;".repeat(60), Unread::TooMuchWork),
        (calls.join("\n") + "\nf39", Unread::TooMuchWork),
        ("a|".repeat(20_000) + "a", Unread::TooMuchWork),
        ("cat <<a ".repeat(3000), Unread::TooMuchWork),
    ] {
        let found = launcher::in_script(&format!("# spark-submit\n{script}"));
        assert_eq!((found.starts, found.unread), (Vec::new(), Some(expected)), "{script:.40}");
    }
}
