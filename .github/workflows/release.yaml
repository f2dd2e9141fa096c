# Builds the tarball, the Debian package and the image. A tag such as v0.1.0 also drafts a release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - name: Build the tarball and the Debian package
        run: |
          scripts/package dist
          cpack --config build/CPackConfig.cmake -B build
          mv build/sexton_*.deb dist
      - uses: actions/upload-artifact@v4
        with: {name: packages, path: dist, if-no-files-found: error}

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: packages, path: dist}
      - name: Read the version
        run: |
          version=$(dpkg-deb --field dist/sexton_*.deb Version)
          if [[ $GITHUB_REF_TYPE == tag && $GITHUB_REF_NAME != "v$version" ]]; then
            echo "The tag is $GITHUB_REF_NAME, but CMakeLists.txt says $version." >&2
            exit 1
          fi
          echo "VERSION=$version" >>"$GITHUB_ENV"
      - name: Build the image
        run: docker build --tag "sexton:$VERSION" --tag sexton --file packaging/Dockerfile dist
      - name: Run the demo from each artefact
        run: |
          docker run --rm sexton demo
          mkdir unpacked
          tar -C unpacked -xzf dist/sexton-*.tar.gz --strip-components=1
          for system in alpine:3 fedora:latest ubuntu:24.04; do
            docker run --rm --volume "$PWD/unpacked:/sexton:ro" "$system" /sexton/bin/sexton demo
          done
          docker run --rm --volume "$PWD/dist:/dist:ro" debian:12 \
            sh -c 'apt-get update && apt-get install --yes /dist/sexton_*.deb && sexton demo'
      - name: Save the image, and list the checksums
        shell: bash
        working-directory: dist
        run: |
          docker save "sexton:$VERSION" sexton:latest | gzip >"image-sexton-$VERSION.tar.gz"
          sha256sum -- *.tar.gz *.deb >SHA256SUMS
      - uses: actions/upload-artifact@v4
        with: {name: release, path: dist, if-no-files-found: error}
      - name: Draft the release
        if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --notes-file CHANGELOG.md
