//! sparkfit's image, laid out as the last stage of the Dockerfile says.

use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Process, repo_path};

/// The image as an archive that containerd can import.
pub fn pack(tag: &str) -> Vec<u8> {
    let binary = env::var_os("SPARKFIT_STATIC_BINARY").expect("tests/node/run builds the binary");
    let dockerfile = fs::read_to_string(repo_path("Dockerfile")).unwrap();
    let (_, last_stage) = dockerfile.split_once("\nFROM scratch\n").unwrap();

    let dir = TempDir::new().unwrap();
    let (layer, archive) = (dir.path().join("layer"), dir.path().join("image.tar"));
    fs::create_dir(&layer).unwrap();
    let mut config = json!({});
    for line in last_stage.lines().filter(|line| !line.starts_with('#')) {
        match line.split_once(' ') {
            Some(("COPY", files)) if files.starts_with("--from=build /sparkfit /") => {
                fs::copy(&binary, layer.join(files.rsplit_once(" /").unwrap().1)).unwrap();
            }
            Some(("USER", user)) => config["User"] = user.into(),
            Some(("ENTRYPOINT", words)) => config["Entrypoint"] = words.parse::<Value>().unwrap(),
            _ => panic!("this test cannot follow the Dockerfile's line `{line}`"),
        }
    }

    let mut command = Command::new(repo_path("tests/node/pack-image"));
    Process::run(command.arg(&archive).arg(tag).arg(layer).arg(config.to_string()), "").success();
    fs::read(archive).unwrap()
}
