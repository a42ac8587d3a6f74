version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      locale: ""
formatters:
  enable: [gofmt]
