# Both registries must list this workflow as a trusted publisher, so it holds no token.
name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      id-token: write
    # A job for each registry, so that one that fails can be run again alone.
    strategy:
      fail-fast: false
      matrix:
        registry: [jsr, npm]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)"
      - if: matrix.registry == 'jsr'
        run: npx -y deno@2.9.6 publish
      - if: matrix.registry == 'npm'
        run: |
          # Provenance needs the manifest to name the repository.
          npm pkg set "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          npm publish --access public --provenance
