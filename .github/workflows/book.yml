# Publishing needs one setting of the repository: Settings > Pages > Source > GitHub Actions.
name: Test and publish the book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      matrix:
        python: ["3.11", "3.14"]
    container:
      image: python:${{ matrix.python }}-bookworm # Debian 12, which has Slurm 22.05
      options: --privileged # the tests give Slurm a network of its own
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$PWD"
      - name: Lint, test, check the notebooks with nbval, and try a real Slurm
        run: .ci/run

  publish:
    if: github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 20
    concurrency: pages
    permissions:
      contents: read
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make book
      - name: Check that the book can rerun experiments in the browser
        run: test -f _build/html/_static/rerun/pyodide.asm.wasm
      - uses: actions/upload-pages-artifact@v4
        with:
          path: _build/html
      - id: deploy
        uses: actions/deploy-pages@v4
