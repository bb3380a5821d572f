//! The job that spark-submit would make of a command or a settings file on this machine.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};

use super::{Candidate, Options};
use crate::commands::file;
use crate::entrances::Subject;
use crate::manifest::{PodManifest, properties, yaml};
use crate::report::Location;
use crate::spark::launcher::{Command, Program};
use crate::spark::{
    ClientContainer, Launch, Master, Settings, Submission, Version, Versions, keys,
};
use crate::text;
use crate::workload::{Origin, Place, Role};

/// `defaults` are the settings files before the `--`. A template that cannot be read is added to
/// `errors`, and the rest of the job is still judged.
pub fn from_command(
    defaults: Vec<(String, Settings)>,
    options: &Options,
    errors: &mut Vec<String>,
) -> anyhow::Result<Candidate> {
    let (program, args) =
        options.command.split_first().context("there is no command after the --")?;
    let program = Program::at(program)
        .filter(|program| program.submits())
        .context("the command after the -- must start with spark-submit")?;
    let command = Command::parse(program, args);
    if let Some(error) = command.error {
        bail!(error);
    }

    let mut notes = Vec::new();
    let mut settings = Settings::default();
    if command.loads_defaults
        && defaults.is_empty()
        && let Some(path) = installed_defaults()
    {
        settings = read_settings(&path)?;
        notes
            .push(format!("Defaults were read from {}.", text::printable(&path.to_string_lossy())));
    }
    for (source, file) in defaults {
        if command.loads_defaults {
            settings.overlay(file);
        } else {
            notes.push(format!("{source} was not used: --properties-file replaces the defaults."));
        }
    }
    for path in &command.properties_files {
        settings.overlay(read_settings(Path::new(path))?);
    }
    settings.overlay(command.settings);
    ensure!(
        matches!(settings.text(keys::DEPLOY_MODE), None | Some("client" | "cluster")),
        "{} must be client or cluster",
        settings.place(keys::DEPLOY_MODE).name()
    );

    let in_cluster_by_default = !settings.has(keys::MASTER) && program == Program::Submit;
    let mut submission = submission(settings, in_cluster_by_default, options, &mut notes);
    submission.language = command.language;
    errors.extend(read_templates(&mut submission));
    Ok(candidate("spark-submit".into(), submission, notes))
}

/// A settings file is often written on one machine for another, so its templates may be absent.
pub fn from_file(source: String, settings: Settings, options: &Options) -> Candidate {
    let mut notes = Vec::new();
    let mut submission = submission(settings, true, options, &mut notes);
    read_templates(&mut submission);
    let location = Location { file: Some(source.clone()), ..Location::default() };
    Candidate { location, ..candidate(source, submission, notes) }
}

fn candidate(source: String, submission: Submission, notes: Vec<String>) -> Candidate {
    let namespace = submission.settings.text(keys::NAMESPACE).unwrap_or_default().into();
    Candidate {
        source,
        location: Location::default(),
        name: None,
        namespace,
        subject: Subject::submission(submission),
        notes,
    }
}

fn submission(
    settings: Settings,
    in_cluster_by_default: bool,
    options: &Options,
    notes: &mut Vec<String>,
) -> Submission {
    let master = Master::of_submission(&settings);
    let has_container = options.container_cpu.is_some() || options.container_memory.is_some();
    let in_cluster = match settings.text(keys::DEPLOY_MODE) {
        _ if master != Master::Kubernetes => false,
        Some(mode) => mode == "cluster",
        None => in_cluster_by_default && !has_container,
    };
    let mode = if in_cluster { "cluster" } else { "client" };
    if !settings.has(keys::MASTER) {
        notes.push(format!("No master is set: assuming Kubernetes in {mode} mode."));
    } else if master == Master::Kubernetes && !settings.has(keys::DEPLOY_MODE) {
        notes.push(format!("No deploy mode is set: assuming {mode} mode."));
    }
    if in_cluster && has_container {
        notes.push(
            "--container-memory and --container-cpu were not used: they are for client mode."
                .into(),
        );
    }

    let mut submission = Submission::new(settings, None);
    submission.versions = Versions::Certain(if master == Master::Mesos {
        Version::LAST_WITH_MESOS
    } else {
        Version::NEWEST
    });
    if !in_cluster {
        submission.launch = Launch::Client(Box::new(ClientContainer {
            cpu: options
                .container_cpu
                .map(|cpu| Origin::at(Place::Flag("--container-cpu")).of(cpu)),
            memory: options
                .container_memory
                .map(|memory| Origin::at(Place::Flag("--container-memory")).of(memory)),
        }));
    }
    submission
}

/// Returns what went wrong with local files.
fn read_templates(submission: &mut Submission) -> Vec<String> {
    let mut errors = Vec::new();
    let on_kubernetes = Master::of_submission(&submission.settings) == Master::Kubernetes;
    for (role, is_pod) in [
        (Role::Driver, matches!(submission.launch, Launch::Cluster)),
        (Role::Executor, on_kubernetes),
    ] {
        let (true, Some(location)) = (is_pod, submission.template_file(role)) else {
            continue;
        };
        let template = match local_path(location) {
            Some(path) => {
                read_template(path).inspect_err(|cause| errors.push(format!("{path}: {cause}")))
            }
            None => Err("it is a URL, and sparkfit fetches none".into()),
        };
        submission.set_template(role, template);
    }
    errors
}

fn local_path(location: &str) -> Option<&str> {
    match location.split_once(':') {
        Some(("file" | "local", path)) => Some(path.strip_prefix("//").unwrap_or(path)),
        Some((_, rest)) if rest.starts_with("//") => None,
        _ => Some(location),
    }
}

fn read_template(path: &str) -> Result<PodManifest, String> {
    yaml::template(&file::read(Path::new(path)).map_err(|error| error.to_string())?)
}

fn read_settings(path: &Path) -> anyhow::Result<Settings> {
    let pairs = file::read(path)
        .map_err(|error| anyhow!(error))
        .and_then(|text| Ok(properties::parse(&text)?));
    Ok(pairs.with_context(|| path.display().to_string())?.into_iter().collect())
}

/// The `spark-defaults.conf` that the launcher would find.
fn installed_defaults() -> Option<PathBuf> {
    let in_home = || Some(PathBuf::from(env::var_os("SPARK_HOME")?).join("conf"));
    let folder = env::var_os("SPARK_CONF_DIR").map(PathBuf::from).or_else(in_home)?;
    Some(folder.join("spark-defaults.conf")).filter(|path| path.is_file())
}
