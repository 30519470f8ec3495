version: "2"
run:
  build-tags: [agents]
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nilerr
    - rowserrcheck
    - unconvert
    - unparam
  exclusions:
    presets:
      - std-error-handling
    rules:
      # An interface fixes what each tool's run returns.
      - {path: ^internal/tools/, linters: [unparam], text: '\.run - result'}
  settings:
    # Imports run one way: cmd, mcp, tools, workflows, the three engines
    # (panel, sandbox, evidence), foundations. A new package under internal
    # counts as a foundation until it is given a rule of its own.
    depguard:
      rules:
        mcp:
          files: ["${base-path}/mcp/**", "!$test"]
          list-mode: lax
          allow: [crosscheck/internal/tools]
          deny: [{pkg: crosscheck/, desc: mcp reaches the product only through internal/tools}]
        tools:
          files: ["${base-path}/internal/tools/**", "!$test"]
          deny:
            - {pkg: crosscheck/mcp, desc: tools sits below mcp}
            - {pkg: crosscheck/cmd, desc: tools sits below cmd}
        workflows:
          files: ["${base-path}/internal/{agent,solve,review,bench,golden,deliberate,consult,excerpt,doctor,report,analysis,hook}/**", "!$test"]
          deny:
            - {pkg: crosscheck/mcp, desc: workflows sit below mcp}
            - {pkg: crosscheck/internal/tools, desc: workflows sit below tools}
        verify:
          files: ["${base-path}/internal/verify/**", "!$test"]
          deny:
            - {pkg: crosscheck/mcp, desc: workflows sit below mcp}
            - {pkg: crosscheck/internal/tools, desc: workflows sit below tools}
            - {pkg: crosscheck/internal/solve, desc: solve sits above verify}
            - {pkg: crosscheck/panel, desc: verify knows nothing of models}
        environment:
          files: ["${base-path}/internal/environment/**", "!$test"]
          deny:
            - {pkg: crosscheck/mcp, desc: workflows sit below mcp}
            - {pkg: crosscheck/internal/tools, desc: workflows sit below tools}
            - {pkg: crosscheck/internal/solve, desc: solve sits above environments}
            - {pkg: crosscheck/internal/verify, desc: verify sits above environments}
            - {pkg: crosscheck/panel, desc: environments know nothing of models}
        engines-and-foundations:
          files:
            - "${base-path}/panel/**"
            - "${base-path}/sandbox/**"
            - "${base-path}/evidence/**"
            - "${base-path}/images/**"
            - "${base-path}/internal/**"
            - "!${base-path}/internal/tools/**"
            - "!${base-path}/internal/{agent,solve,review,bench,golden,deliberate,consult,excerpt,doctor,report,analysis,hook}/**"
            - "!${base-path}/internal/verify/**"
            - "!${base-path}/internal/environment/**"
            - "!$test"
          deny:
            - {pkg: crosscheck/internal/environment, desc: workflows sit above this layer}
            - {pkg: crosscheck/mcp, desc: only cmd imports mcp}
            - {pkg: crosscheck/internal/tools, desc: only cmd and mcp import tools}
            - {pkg: crosscheck/internal/solve, desc: workflows sit above this layer}
            - {pkg: crosscheck/internal/verify, desc: workflows sit above this layer}
            - {pkg: crosscheck/panel$, desc: "workflows join panel, sandbox and evidence"}
            - {pkg: crosscheck/sandbox$, desc: "workflows join panel, sandbox and evidence"}
            - {pkg: crosscheck/evidence$, desc: "workflows join panel, sandbox and evidence"}
        docker-client:
          files: ["$all", "!${base-path}/sandbox/internal/docker/**"]
          deny:
            - {pkg: github.com/docker/docker, desc: the frozen client stays inside sandbox/internal/docker}
        kubernetes-client:
          files: ["$all", "!${base-path}/sandbox/internal/kubernetes/**"]
          deny:
            - {pkg: k8s.io/, desc: the client stays inside sandbox/internal/kubernetes}
formatters:
  enable:
    - gofmt
