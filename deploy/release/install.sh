#!/bin/sh
# Installs evobook and evobook-engine for this user, on Linux or macOS. The release workflow fills in its address.
set -eu

# Nothing runs unless the whole script has arrived.
main() {
    release=${EVOBOOK_RELEASE_URL:-@RELEASE_URL@}
    folder=${EVOBOOK_INSTALL_DIR:-$HOME/.local/bin}
    case "$(uname -s) $(uname -m)" in
        "Linux x86_64") target=x86_64-unknown-linux-gnu ;;
        "Linux aarch64") target=aarch64-unknown-linux-gnu ;;
        "Darwin x86_64") target=x86_64-apple-darwin ;;
        "Darwin arm64") target=aarch64-apple-darwin ;;
        *) fail "There is no archive for $(uname -sm). Build from source with: cargo install --locked --path cli" ;;
    esac
    archive=evobook-$target.tar.gz
    mkdir -p "$folder"
    scratch=$(mktemp -d "$folder/.evobook.XXXXXX")
    trap 'rm -r "$scratch"' EXIT
    for file in "$archive" "$archive.sha256"; do
        curl -fsSL "$release/$file" -o "$scratch/$file" || fail "Cannot download $release/$file"
    done
    case $target in
        *-darwin) sum=$(shasum -a 256 < "$scratch/$archive") ;;
        *) sum=$(sha256sum < "$scratch/$archive") ;;
    esac
    [ "${sum%% *}" = "$(cut -d ' ' -f 1 "$scratch/$archive.sha256")" ] ||
        fail "$archive does not match its checksum, and nothing was installed. Try again."
    tar -xzf "$scratch/$archive" -C "$scratch"
    version=$("$scratch/evobook" --version) ||
        fail "The program does not run here; on Linux it needs glibc 2.17 or later. Nothing was installed."
    # A rename, unlike a copy, can replace a program that is running.
    mv -f "$scratch/evobook" "$scratch/evobook-engine" "$folder"
    echo "Installed $version in $folder."
    case ":$PATH:" in
        *":$folder:"*) ;;
        *) echo "That folder is not on your PATH. Add it, or type $folder/evobook in place of evobook." ;;
    esac
}

fail() {
    echo "$1" >&2
    exit 1
}

main
