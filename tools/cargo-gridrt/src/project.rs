//! Drives cargo: finds the package, and builds its targets for a GPU or for the host.

use crate::{files, process, progress, sources, toolchain::Toolchain};
use anyhow::{Context, Result, bail};
use cargo_metadata::{CrateType, Message, MetadataCommand, Package, TargetKind};
use gridrt_gpu::Vendor;
use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
    time::UNIX_EPOCH,
};

const FLAGS: &str = include_str!("../gpu/flags.toml");
const AMD_SPEC: &str = include_str!("../gpu/amdgcn-amd-amdhsa.json");
/// Where `FLAGS` has the settings of both GPU targets.
const GPU_TABLE: &str = r#"target.'cfg(any(target_os = "cuda", target_os = "amdhsa"))'"#;

/// The flags that mean what they do to cargo.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Cargo options")]
pub struct CargoOptions {
    /// The package to build, in a workspace
    #[arg(long, short, value_name = "NAME")]
    pub package: Option<String>,
    /// The package's Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Features to enable, separated by commas
    #[arg(long, short = 'F')]
    pub features: Vec<String>,
    /// Leave the default features off
    #[arg(long)]
    pub no_default_features: bool,
    /// Build without debug assertions and overflow checks
    #[arg(long, short)]
    pub release: bool,
}

/// The kinds of cargo target that can hold kernels.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Kind {
    Test,
    Example,
    Bench,
    Bin,
}

impl Kind {
    fn cargo(self) -> TargetKind {
        match self {
            Self::Test => TargetKind::Test,
            Self::Example => TargetKind::Example,
            Self::Bench => TargetKind::Bench,
            Self::Bin => TargetKind::Bin,
        }
    }

    /// The folder for such targets, among images and in a pack.
    pub fn folder(self) -> &'static str {
        use gridrt_launch::layout::*;
        match self {
            Self::Test => TESTS,
            Self::Example => EXAMPLES,
            Self::Bench => BENCHES,
            Self::Bin => PROGRAMS,
        }
    }
}

/// A test file or a program.
#[derive(Clone)]
pub struct Target {
    pub kind: Kind,
    pub name: String,
}

impl Target {
    /// Such as `tests/warp`.
    pub fn entry(&self) -> PathBuf {
        Path::new(self.kind.folder()).join(&self.name)
    }

    /// How cargo is told of it.
    pub fn flag(&self) -> String {
        format!("--{}={}", self.kind.cargo(), self.name)
    }
}

/// What the linker wrote for a target.
pub struct Artifact {
    pub target: Target,
    pub path: PathBuf,
}

/// One cargo package.
#[derive(Clone)]
pub struct Project {
    package: Package,
    target_dir: PathBuf,
    options: CargoOptions,
    toolchain: Toolchain,
    /// The script through which cargo calls this tool as the linker, in a checkout.
    shim: Option<PathBuf>,
}

impl Project {
    /// The package that cargo would choose.
    pub fn open(options: &CargoOptions) -> Result<Self> {
        Self::open_with(Toolchain::Callers, options)
    }

    fn open_with(toolchain: Toolchain, options: &CargoOptions) -> Result<Self> {
        let mut command = MetadataCommand::new();
        command.cargo_path(toolchain.cargo().get_program());
        if let Some(path) = &options.manifest_path {
            command.manifest_path(path);
        }
        let metadata = command.no_deps().exec()?;
        let mut packages = metadata.packages.iter();
        let package = match (&options.package, &*metadata.workspace_default_members) {
            (Some(name), _) => packages
                .find(|package| package.name.as_str() == name)
                .with_context(|| format!("the workspace has no package `{name}`"))?,
            (None, [only]) => &metadata[only],
            (None, _) => bail!("the workspace has several packages: choose one with --package"),
        };
        Ok(Self {
            package: package.clone(),
            target_dir: metadata.target_directory.clone().into(),
            options: options.clone(),
            toolchain,
            shim: env::var_os("GRIDRT_SHIM").map(PathBuf::from),
        })
    }

    /// A package among the sources that this tool was built from.
    pub fn of_gridrt(package: &str) -> Result<Self> {
        let checkout = sources::checkout()?;
        // A package lacks the workspace's profile, which optimises the simulator.
        let release = checkout.is_none();
        // Cargo builds everything again for another linker, so this is the checkout's usual one.
        let shim = checkout.as_ref().map(|root| root.join(".cargo/gridrt"));
        let folder = checkout.map_or_else(|| sources::fetch(package), Ok)?;
        let options = CargoOptions {
            package: Some(package.to_owned()),
            manifest_path: Some(folder.join("Cargo.toml")),
            release,
            ..CargoOptions::default()
        };
        Ok(Self {
            shim,
            ..Self::open_with(Toolchain::Tools, &options)?
        })
    }

    /// The path of one of the package's files.
    pub fn file(&self, name: &str) -> PathBuf {
        self.package.manifest_path.with_file_name(name).into()
    }

    /// Whether the package declares any feature.
    pub fn has_features(&self) -> bool {
        !self.package.features.is_empty()
    }

    /// Builds with exactly these features from now on.
    pub fn set_features(&mut self, features: Vec<String>) {
        self.options.features = features;
        self.options.no_default_features = true;
    }

    /// The same package, built without debug assertions.
    pub fn release(&self) -> Self {
        let mut project = self.clone();
        project.options.release = true;
        project
    }

    /// The tool's own part of the target folder.
    pub fn scratch(&self) -> PathBuf {
        self.target_dir.join("gridrt")
    }

    /// All targets of these kinds. Tests and benchmarks count only with `harness = false`.
    pub fn targets(&self, kinds: &[Kind]) -> Result<Vec<Target>> {
        let manifest = files::read(self.package.manifest_path.as_ref())?;
        let manifest: toml::Table = toml::from_slice(&manifest)?;
        let mut targets = Vec::new();
        for &kind in kinds {
            let tables = manifest.get(&kind.cargo().to_string());
            let tables = tables.and_then(toml::Value::as_array).into_iter().flatten();
            let own_harness: Vec<_> = tables
                .filter(|table| table.get("harness") == Some(&false.into()))
                .filter_map(|table| table.get("name")?.as_str())
                .collect();
            let is_program = matches!(kind, Kind::Example | Kind::Bin);
            let found = (self.package.targets.iter())
                .filter(|target| target.is_kind(kind.cargo()))
                .map(|target| target.name.clone())
                .filter(|name| is_program || own_harness.contains(&name.as_str()));
            targets.extend(found.map(|name| Target { kind, name }));
        }
        Ok(targets)
    }

    /// Whether the package has a library.
    pub fn has_library(&self) -> bool {
        self.package.targets.iter().any(|target| target.is_lib())
    }

    /// A cargo command for the host.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut command = self.toolchain.cargo();
        command.arg(subcommand).env_remove("RUSTC_BOOTSTRAP");
        command.args(["--manifest-path", self.package.manifest_path.as_str()]);
        command.args(["--package", &self.package.name]);
        command.args((self.options.features.iter()).map(|list| format!("--features={list}")));
        command.args((self.options.no_default_features).then_some("--no-default-features"));
        command.args(self.options.release.then_some("--release"));
        command
    }

    /// A cargo command for a GPU, with this tool as the linker and the runner.
    pub fn gpu_cargo(&self, subcommand: &str, vendor: Vendor) -> Result<Command> {
        let mut command = self.cargo(subcommand);
        let flags = self.scratch().join("flags.toml");
        files::update(&flags, FLAGS.as_bytes())?;
        command.arg("--config").arg(flags);

        let mut target = OsString::from(vendor.triple());
        if vendor == Vendor::Amd {
            let spec = self.scratch().join(target).with_extension("json");
            files::update(&spec, AMD_SPEC.as_bytes())?;
            target = spec.into();
        }
        command.arg("--target").arg(target);

        let tool = env::current_exe()?;
        // Also a TOML string.
        let shim = serde_json::to_string(self.shim.as_ref().unwrap_or(&tool))?;
        for setting in [
            format!("{GPU_TABLE}.linker={shim}"),
            format!("target.{}.runner=[{shim},'runner']", vendor.triple()),
            // With any other level in the profile, the one in the flags turns debug assertions off.
            format!("profile.dev.package.'{}'.opt-level=3", self.package.name),
            "profile.dev.package.gridrt.opt-level=3".to_owned(),
        ] {
            command.args(["--config", &setting]);
        }
        let stamp = files::modified(&tool)?.duration_since(UNIX_EPOCH)?;
        command
            .env("RUSTC_BOOTSTRAP", "1")
            .env("GRIDRT_TOOL", tool)
            .env("GRIDRT_TOOL_STAMP", stamp.as_nanos().to_string())
            // These are meant for the host, and would replace the GPU's flags.
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_ENCODED_RUSTFLAGS");
        Ok(command)
    }

    /// Builds `targets` for a vendor's GPUs, or for the host.
    pub fn build(&self, vendor: Option<Vendor>, targets: &[Target]) -> Result<Vec<Artifact>> {
        if targets.is_empty() {
            return Ok(Vec::new());
        }
        let mut command = match vendor {
            Some(vendor) => self.gpu_cargo("build", vendor)?,
            None => self.cargo("build"),
        };
        let built = self.outputs(command.args(targets.iter().map(Target::flag)))?;
        let find = |target: &Target| {
            let path = (built.iter())
                .filter(|b| b.target.name == target.name && b.target.is_kind(target.kind.cargo()))
                .find_map(|built| built.executable.clone())
                .with_context(|| format!("cargo built no program for {}", target.flag()))?;
            let (target, path) = (target.clone(), path.into());
            Ok(Artifact { target, path })
        };
        targets.iter().map(find).collect()
    }

    /// Builds the package's library with `feature`, and gives the path of its portable bitcode.
    pub fn library(&self, vendor: Vendor, feature: &str) -> Result<PathBuf> {
        let mut command = self.gpu_cargo("rustc", vendor)?;
        self.cdylib(command.args(["--lib", "--crate-type=cdylib", "--features", feature]))
    }

    /// Runs a cargo command that builds the package as a `cdylib`, and gives the path of that.
    pub fn cdylib(&self, command: &mut Command) -> Result<PathBuf> {
        let outputs = self.outputs(command.args((!progress::is_shown()).then_some("--quiet")))?;
        let library = (outputs.iter())
            .filter(|built| built.target.crate_types.contains(&CrateType::CDyLib))
            .find_map(|built| built.filenames.first());
        Ok(library.context("cargo built no library")?.into())
    }

    /// Runs a cargo command, and gives what it built of this package.
    fn outputs(&self, command: &mut Command) -> Result<Vec<cargo_metadata::Artifact>> {
        let messages = process::output(command.arg("--message-format=json-render-diagnostics"))?;
        let mut outputs = Vec::new();
        for message in Message::parse_stream(messages.as_slice()) {
            if let Message::CompilerArtifact(built) = message?
                && built.package_id == self.package.id
            {
                outputs.push(built);
            }
        }
        Ok(outputs)
    }
}
