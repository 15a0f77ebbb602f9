# SPDX-License-Identifier: MIT
root: true
extends: eslint:recommended
env: { browser: true, es6: true }
parserOptions: { ecmaVersion: 2019 }
rules:
  # The scripts share one scope, which tsc checks.
  no-undef: off
  no-unused-vars: [error, { vars: local }]
  eqeqeq: error
  indent: [error, tab]
  max-len: [error, { code: 130, tabWidth: 8 }]
  no-eval: error
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, single]
  semi: error
  # A name from a capture must never be parsed as markup.
  no-restricted-properties:
    - error
    - property: innerHTML
    - property: outerHTML
    - property: insertAdjacentHTML
    - { object: document, property: write }
