# A tag such as v0.2.0 publishes archives with checksums, the install scripts, the container image and its manifests.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  # The home page's install line then fetches the coordinator's own version.
  EVOBOOK_RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install cargo-zigbuild ziglang
          echo "$RUNNER_TEMP/zig/bin" >> "$GITHUB_PATH"
      - run: deploy/release/package "$TARGET"
      - run: deploy/release/try "target/$TARGET/release/evobook"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/dist

  publish:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: target/dist
          merge-multiple: true
      - run: |
          for script in install.sh install.ps1; do
            sed "s|@RELEASE_URL@|$EVOBOOK_RELEASE_URL|" "deploy/release/$script" > "target/dist/$script"
          done
      - run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME
          docker build --file deploy/container/Dockerfile --build-arg EVOBOOK_RELEASE_URL --tag "$image" .
          docker run --rm "$image" evolve --games 10
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker push "$image"
          for manifest in deploy/kubernetes/*.yaml; do
            sed "s|image: evobook:.*|image: $image|" "$manifest" > "target/dist/kubernetes-$(basename "$manifest")"
          done
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes target/dist/*
