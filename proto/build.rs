use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=evobook");
    let files = ["books", "control", "job", "work"].map(|name| format!("evobook/v1/{name}.proto"));
    let services = protox::compile(&files, ["."])?;
    fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin"),
        services.encode_to_vec(),
    )?;
    let descriptors = protox::compile(
        files.into_iter().chain(["evobook/ledger.proto".into()]),
        ["."],
    )?;
    Ok(tonic_prost_build::configure()
        .build_transport(false)
        // Few jobs have these, and every game would carry their room.
        .boxed(".evobook.v1.Side.opener")
        .boxed(".evobook.v1.Engine.recipe")
        .compile_fds(descriptors)?)
}
