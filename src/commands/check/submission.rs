//! The job that spark-submit would make of a command or a settings file.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};

use super::candidate::{Candidate, Provenance};
use super::options::Options;
use crate::commands::file;
use crate::manifest::{PodManifest, properties, yaml};
use crate::report::Report;
use crate::spark::launcher::{Command, Program, Start};
use crate::spark::shell::UNKNOWN;
use crate::spark::{
    ClientContainer, Launch, Master, Settings, Submission, Version, Versions, keys, values,
};
use crate::workload::{Origin, Place, Role, Unreadable};

/// The command after the `--`, on this machine. `defaults` are the settings files before it. A
/// template that cannot be read is an error in `report`, and the rest of the job is still judged.
pub fn from_command(
    defaults: Vec<(String, Settings)>,
    options: &Options,
    report: &mut Report,
) -> anyhow::Result<Candidate> {
    let (program, args) =
        options.command.split_first().context("there is no command after the --")?;
    let program = Program::at(program)
        .filter(|program| program.submits())
        .context("the command after the -- must start with spark-submit")?;
    let mut command = Command::parse(program, args);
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
        notes.push(format!("Defaults were read from {}.", file::shown(&path)));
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
    let main = command.main.take();
    let mut submission = of_command(command, settings, options, &mut notes)?;
    for error in read_templates(&mut submission, |path| Ok(path.into())) {
        report.add_error(&error);
    }
    let provenance = Provenance { source: program.name().into(), ..Provenance::default() };
    Ok(Candidate::of_submission(provenance, submission, main.as_deref(), notes))
}

/// A script runs on some other machine, whose defaults and files may not be here.
pub fn from_script(
    provenance: Provenance,
    folder: &Path,
    start: &Start,
    options: &Options,
) -> anyhow::Result<Candidate> {
    let mut command = Command::parse(start.program, &start.args);
    if let Some(error) = command.error {
        bail!(error);
    }
    let mut settings = Settings::default();
    for (name, value) in &start.exported {
        let mut fallbacks = keys::FALLBACK_VARS.into_iter().chain([("MASTER", keys::MASTER)]);
        if let Some((name, key)) = fallbacks.find(|(known, _)| known == name) {
            settings.set_at(key, Some(value.as_deref().unwrap_or(UNKNOWN)), Place::Env(name));
        }
    }
    let mut unread = Vec::new();
    if command.partial {
        unread.push(Unreadable::new(
            "a part of the command",
            "it is known only when the script runs",
        ));
    }
    for path in &command.properties_files {
        match near(folder, path).and_then(|path| read_settings(&path)) {
            Ok(file) => settings.overlay(file),
            Err(why) => {
                unread.push(Unreadable::new(Place::Flag("--properties-file"), format!("{why:#}")));
            }
        }
    }
    command.partial = !unread.is_empty();

    let mut notes = Vec::new();
    let main = command.main.take();
    let mut submission = of_command(command, settings, options, &mut notes)?;
    submission.settings.has_unseen_defaults = true;
    submission.problems.unreadable.extend(unread);
    read_templates(&mut submission, |path| near(folder, path));
    Ok(Candidate::of_submission(provenance, submission, main.as_deref(), notes))
}

/// A settings file is often written on one machine for another, so its templates may be absent.
pub fn from_file(
    provenance: Provenance,
    folder: &Path,
    settings: Settings,
    options: &Options,
) -> Candidate {
    let mut notes = Vec::new();
    let mut submission = submission(settings, true, options, &mut notes);
    submission.is_only_defaults = true;
    read_templates(&mut submission, |path| near(folder, path));
    Candidate::of_submission(provenance, submission, None, notes)
}

fn of_command(
    command: Command,
    mut settings: Settings,
    options: &Options,
    notes: &mut Vec<String>,
) -> anyhow::Result<Submission> {
    let (is_daemon, language) = (command.program.is_daemon(), command.language);
    settings.overlay(command.settings);
    ensure!(
        settings
            .text(keys::DEPLOY_MODE)
            .is_none_or(|it| ["client", "cluster"].contains(&it) || it.contains('$')),
        "{} must be client or cluster",
        settings.place(keys::DEPLOY_MODE).name()
    );
    if command.partial {
        settings.mark_incomplete();
    }
    let in_cluster_by_default = !settings.has(keys::MASTER) && command.program == Program::Submit;
    let submission = submission(settings, in_cluster_by_default, options, notes);
    Ok(Submission { is_daemon, language, ..submission })
}

fn submission(
    settings: Settings,
    in_cluster_by_default: bool,
    options: &Options,
    notes: &mut Vec<String>,
) -> Submission {
    let master = Master::of_submission(&settings);
    let has_container = options.container_cpu.is_some() || options.container_memory.is_some();
    let stated_mode = settings.text(keys::DEPLOY_MODE).map(|it| values::without_comment(it).trim());
    let in_cluster = match stated_mode {
        _ if master != Master::Kubernetes => false,
        Some(mode) => mode == "cluster",
        None => in_cluster_by_default && !has_container,
    };
    let mode = if in_cluster { "cluster" } else { "client" };
    if !settings.has(keys::MASTER) {
        notes.push(format!("No master is set: assuming Kubernetes in {mode} mode."));
    } else if master == Master::Unknown {
        notes.push("The master is not known, so only the checks that need no pod apply.".into());
    } else if master == Master::Kubernetes && !settings.has(keys::DEPLOY_MODE) {
        notes.push(format!("No deploy mode is set: assuming {mode} mode."));
    } else if master == Master::Kubernetes && stated_mode != Some(mode) {
        notes.push(format!("The deploy mode is not known: assuming {mode} mode."));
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

/// `find` tells where a local file is. Returns what went wrong with such files.
fn read_templates(
    submission: &mut Submission,
    find: impl Fn(&str) -> anyhow::Result<PathBuf>,
) -> Vec<anyhow::Error> {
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
            Some(path) => find(path)
                .map_err(|it| it.to_string())
                .and_then(|it| read_template(&it))
                .inspect_err(|cause| {
                    errors.push(anyhow!("{}: {cause}", file::shown(Path::new(path))));
                }),
            None => Err("it is a URL, and sparkfit fetches none".into()),
        };
        submission.set_template(role, template);
    }
    errors
}

/// A file that another file names: beside that one, or else in the current folder. It must be a
/// plain file, since reading a pipe or a device may never end.
fn near(folder: &Path, path: &str) -> anyhow::Result<PathBuf> {
    ensure!(!path.contains('$'), "its path has a variable in it");
    let mut places = [folder.join(path), path.into()].into_iter();
    places.find(|path| path.is_file()).context("there is no such file here")
}

fn local_path(location: &str) -> Option<&str> {
    match location.split_once(':') {
        Some(("file" | "local", path)) => Some(path.strip_prefix("//").unwrap_or(path)),
        Some((_, rest)) if rest.starts_with("//") => None,
        _ => Some(location),
    }
}

fn read_template(path: &Path) -> Result<PodManifest, String> {
    yaml::template(&file::read(path).map_err(|error| error.to_string())?)
}

fn read_settings(path: &Path) -> anyhow::Result<Settings> {
    let read = || anyhow::Ok(properties::parse(&file::read(path)?)?.into_iter().collect());
    read().with_context(|| file::shown(path))
}

/// The `spark-defaults.conf` that the launcher would find.
fn installed_defaults() -> Option<PathBuf> {
    let in_home = || Some(PathBuf::from(env::var_os("SPARK_HOME")?).join("conf"));
    let folder = env::var_os("SPARK_CONF_DIR").map(PathBuf::from).or_else(in_home)?;
    Some(folder.join("spark-defaults.conf")).filter(|path| path.is_file())
}
