openapi: 3.1.0
info:
  title: jail daemon
  version: "1"
  description: |
    `jail serve` writes its URL and the owner's token to `daemon.json` in the data directory.
    `x-scopes` lists the scopes of token that may call an operation. A request's body is one JSON
    object in UTF-8, of at most 1 MiB.
security:
  - bearer: []

paths:
  /:
    get:
      operationId: page
      summary: The console. The page holds no data.
      security: []
      responses:
        "200": {description: The page., content: {text/html: {schema: {type: string}}}}
        default: &failure {$ref: "#/components/responses/Failure"}

  /v1/health:
    get:
      operationId: health
      summary: Say that the daemon is up, and prove that it is the one in daemon.json.
      security: []
      parameters:
        - {name: challenge, in: query, schema: {type: string}}
      responses:
        "200":
          description: The daemon is up.
          content:
            application/json:
              schema:
                type: object
                required: [ok]
                additionalProperties: false
                properties:
                  ok: {const: true}
                  proof:
                    type: string
                    description: The hex HMAC-SHA256, keyed with the owner's token, of the daemon's IP:port, a space and the challenge.
        default: *failure

  /v1/openapi.yaml:
    get:
      operationId: describe
      summary: This file.
      x-scopes: [owner, scoped, console]
      responses:
        "200": {description: This file., content: {application/yaml: {schema: {type: string}}}}
        default: *failure

  /v1/exec:
    post:
      operationId: exec
      summary: Run a command and wait for it. If the client leaves, the command's tree is ended.
      x-scopes: [owner, scoped]
      requestBody: &command
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ExecRequest"}}}
      responses:
        "200":
          description: The command ran, or the gate refused it, which exit_code 126 and the verdict show.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Report"
                required: [stdout, stderr, truncated]
                unevaluatedProperties: false
                properties:
                  stdout: {type: string}
                  stderr: {type: string}
                  truncated: {type: boolean, description: A stream was cut at 4 MiB.}
        default: *failure

  /v1/exec/stream:
    post:
      operationId: execStream
      summary: Run a command and stream its output, of any length.
      x-scopes: [owner, scoped]
      requestBody: *command
      responses:
        "200":
          description: One frame a line. The last is of type exit.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Frame"}}}
        default: *failure

  /v1/terminal:
    get:
      operationId: terminal
      summary: Run a command on a terminal, over a WebSocket. A scoped token needs remote.terminal.
      description: |
        The client first sends a TerminalRequest as text. Then binary messages carry keys one way and
        the screen the other, and a text message with `rows` and `columns` resizes. The daemon's last
        message is text: a Frame of type exit, or a Failure.
      x-scopes: [owner, scoped]
      responses:
        "101": {description: The WebSocket is open.}
        default: *failure

  /v1/events:
    get:
      operationId: events
      summary: Follow every jail process of this user, as server-sent events.
      description: |
        An event named `prompts` holds a PromptList, and comes at the start and after each change. One
        named `run` holds a Run. Any other holds an Entry, and is named after its type.
      x-scopes: [owner, scoped, console]
      parameters:
        - &session {name: session, in: query, schema: {type: string}}
        - &agent {name: agent, in: query, schema: {type: string}}
        - &decision {name: decision, in: query, schema: {type: string}}
        - &action {name: action, in: query, schema: {type: string}}
        - {name: last, in: query, description: Begin with this many past entries., schema: {type: integer, minimum: 0, maximum: 1000, default: 0}}
        - {name: attend, in: query, description: A person is watching. Prompts wait only while one is., schema: {type: boolean, default: false}}
      responses:
        "200":
          description: The stream. The schema is that of each event's data.
          content:
            text/event-stream:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Entry"
                  - $ref: "#/components/schemas/PromptList"
                  - $ref: "#/components/schemas/Run"
        default: *failure

  /v1/log:
    get:
      operationId: readLog
      summary: The latest entries of the audit logs, oldest first.
      x-scopes: [owner, scoped, console]
      parameters:
        - *session
        - *agent
        - *decision
        - *action
        - {name: last, in: query, schema: {type: integer, minimum: 0, maximum: 1000, default: 100}}
      responses:
        "200":
          description: The entries.
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                additionalProperties: false
                properties:
                  entries: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        default: *failure

  /v1/log/verify:
    get:
      operationId: verifyLog
      summary: Verify one session's chain, or all.
      x-scopes: [owner, scoped, console]
      parameters: [*session]
      responses:
        "200":
          description: What was found.
          content:
            application/json:
              schema:
                type: object
                required: [ok, logs]
                additionalProperties: false
                properties:
                  ok: {type: boolean}
                  logs: {type: array, items: {$ref: "#/components/schemas/Chain"}}
        default: *failure

  /v1/prompts:
    get:
      operationId: listPrompts
      summary: The prompts that wait, oldest first.
      x-scopes: [owner, scoped, console]
      responses:
        "200": {description: The prompts., content: {application/json: {schema: {$ref: "#/components/schemas/PromptList"}}}}
        default: *failure
    post:
      operationId: ask
      summary: Put a question to a person and wait, as jail processes with no terminal do.
      x-scopes: [owner]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Question"}}}
      responses:
        "200": &reply {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Reply"}}}}
        default: *failure

  /v1/prompts/{id}:
    parameters: &id [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      operationId: answer
      summary: Answer a prompt, no more widely than its "widest".
      x-scopes: [owner, scoped, console]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Reply"}}}
      responses:
        "200": *reply
        default: *failure

  /v1/sessions:
    get:
      operationId: listSessions
      summary: The named sessions of every workspace.
      x-scopes: [owner, scoped, console]
      responses:
        "200":
          description: The sessions.
          content:
            application/json:
              schema:
                type: object
                required: [sessions]
                additionalProperties: false
                properties:
                  sessions: {type: array, items: {$ref: "#/components/schemas/SessionSummary"}}
                  problems: {type: array, items: {type: string}, description: Why others could not be read.}
        default: *failure
    post:
      operationId: startSession
      summary: Start a session or add an agent to one. The agent's new token replaces any earlier one.
      x-scopes: [owner, scoped]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Identity", unevaluatedProperties: false}}}
      responses:
        "201":
          description: The agent is registered.
          content:
            application/json:
              schema:
                type: object
                required: [session, agent_id, agent_token]
                additionalProperties: false
                properties:
                  session: {$ref: "#/components/schemas/Session"}
                  agent_id: {type: string}
                  agent_token: {type: string, description: Good only for /v1/messages.}
        default: *failure

  /v1/sessions/{id}:
    parameters: *id
    get:
      operationId: sessionStatus
      summary: A session's agents, breaker, SLO and checkpoint.
      x-scopes: [owner, scoped, console]
      responses: &status
        "200": {description: The session., content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: *failure

  /v1/sessions/{id}/resume:
    parameters: *id
    post:
      operationId: resumeSession
      summary: Let a stopped or ended session go on.
      x-scopes: [owner, scoped, console]
      responses: *status

  /v1/sessions/{id}/end:
    parameters: *id
    post:
      operationId: endSession
      summary: End a session, and revoke its agents' tokens.
      x-scopes: [owner, scoped]
      responses: *status

  /v1/sessions/{id}/reports:
    parameters: *id
    post:
      operationId: report
      summary: Tell a session of one turn, model call or message from the user.
      x-scopes: [owner, scoped]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                agent: {type: string}
                violation: {type: string, description: The type of a bad turn., examples: [ConflictingEvidence]}
                good_turn: {type: boolean}
                model_call: {enum: [begin, success, failure]}
                user_message: {type: string, description: What a person wrote. At most 16 KiB.}
                reason: {type: string, description: Goes with a violation or a failure.}
      responses:
        "200":
          description: The report is counted.
          content:
            application/json:
              schema:
                type: object
                required: [session, wait_seconds]
                additionalProperties: false
                properties:
                  session: {$ref: "#/components/schemas/Session"}
                  wait_seconds: {type: integer, description: Above 0 if the breaker refuses the call that was to begin.}
        default: *failure

  /v1/sessions/{id}/reasoning:
    parameters: *id
    post:
      operationId: reasoning
      summary: Log a digest of an agent's reasoning, never the text.
      x-scopes: [owner, scoped]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: false, properties: {agent: {type: string}, text: {type: string}}}
      responses:
        "200":
          description: The first 16 hex digits of the text's SHA-256.
          content:
            application/json:
              schema: {type: object, required: [digest], additionalProperties: false, properties: {digest: {type: string}}}
        default: *failure

  /v1/messages:
    post:
      operationId: sendMessage
      summary: Send a message to a session, as the token's agent.
      x-scopes: [agent]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [to, text]
              additionalProperties: false
              properties:
                to: {type: string, description: A session's ID.}
                text: {type: string, description: At most 16 KiB.}
      responses:
        "202":
          description: The message is delivered, or held for a person.
          content:
            application/json:
              schema: {type: object, required: [held], additionalProperties: false, properties: {held: {type: boolean}}}
        default: *failure
    get:
      operationId: readMessages
      summary: The messages for the token's session.
      x-scopes: [agent]
      parameters:
        - {name: after, in: query, description: The seq of the last message read., schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: The messages, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [messages]
                additionalProperties: false
                properties:
                  messages: {type: array, items: {$ref: "#/components/schemas/Message"}}
        default: *failure

  /v1/tokens:
    post:
      operationId: issueToken
      summary: Issue a scoped token.
      x-scopes: [owner]
      requestBody:
        content:
          application/json:
            schema: {type: object, additionalProperties: false, properties: {workspaces: {$ref: "#/components/schemas/Strings"}}}
      responses: &token
        "201": {description: The token., content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
        default: *failure

  /v1/tokens/{id}:
    parameters: *id
    delete:
      operationId: revokeToken
      summary: Revoke a token, and end its commands and streams.
      x-scopes: [owner]
      responses:
        "200": {description: It is revoked., content: {application/json: {schema: {type: object, additionalProperties: false}}}}
        default: *failure

  /v1/console:
    get:
      operationId: presence
      summary: Say whether a person is watching.
      x-scopes: [owner, scoped, console]
      responses:
        "200":
          description: Whether any event stream has attend=true.
          content:
            application/json:
              schema: {type: object, required: [attended], additionalProperties: false, properties: {attended: {type: boolean}}}
        default: *failure

  /v1/console/links:
    post:
      operationId: newConsoleLink
      summary: Make a link that signs one browser in, within two minutes.
      x-scopes: [owner]
      responses:
        "201":
          description: The link, with a ticket in its fragment.
          content:
            application/json:
              schema: {type: object, required: [url], additionalProperties: false, properties: {url: {type: string}}}
        default: *failure

  /v1/console/sign-in:
    post:
      operationId: signIn
      summary: Exchange a link's ticket, sent as the bearer token, for a console's token.
      x-scopes: [ticket]
      responses: *token

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}

  responses:
    Failure:
      description: The request was not carried out.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}

  schemas:
    Strings: {type: array, items: {type: string}}
    Time: {type: string, format: date-time}
    Answer: {enum: [deny, once, session, always]}

    Failure:
      type: object
      required: [code, error]
      additionalProperties: false
      properties:
        code:
          enum: [bad_request, unauthorized, forbidden, foreign_host, foreign_origin, refused, not_found, wrong_method,
                 nobody, unanswered, too_large, too_many, internal]
        error: {type: string, description: The cause and the fix.}

    Identity:
      type: object
      properties:
        session: {type: string}
        agent: {type: string}
        workspace: {type: string, description: "An absolute path. By default the session's, else the daemon's."}
        trust: {type: number, minimum: 0, maximum: 1, description: Can only lower a configured score.}
        mode: {enum: [default, acceptEdits, manual, strict, dontAsk, plan, auto, bypassPermissions], description: Holds for this request.}

    Command:
      $ref: "#/components/schemas/Identity"
      description: It needs either command or argv.
      properties:
        command: {type: string, description: A line of shell.}
        argv: {$ref: "#/components/schemas/Strings"}
        dir: {type: string, description: "Where the command starts, absolute or relative to the workspace."}
        timeout: {type: [string, number], description: "A duration such as 90s, or a number of seconds."}
        flags:
          type: object
          description: The command line's flags of the same names, added to the daemon's. Only the owner may give them.
          additionalProperties: {$ref: "#/components/schemas/Strings"}
          propertyNames:
            enum: [profile, allow, ask, deny, allow_read, deny_read, allow_write, deny_write, allow_domain, deny_domain]

    ExecRequest:
      $ref: "#/components/schemas/Command"
      unevaluatedProperties: false
      properties:
        stdin: {type: string}
        encoding:
          enum: [text, base64]
          description: That of stdin and the output. In text, the default, a byte that is not UTF-8 becomes U+FFFD.

    TerminalRequest:
      $ref: "#/components/schemas/Command"
      unevaluatedProperties: false
      properties:
        rows: {type: integer, default: 24}
        columns: {type: integer, default: 80}

    Report:
      type: object
      description: What --report writes.
      required: [exit_code, verdict, backend, duration_ms, denials]
      properties:
        exit_code: {type: integer}
        verdict: {enum: [allow, ask, deny]}
        backend: {type: string}
        duration_ms: {type: integer}
        denials:
          type: array
          items:
            type: object
            required: [kind, target, rule, fix]
            properties:
              kind: {enum: [command, read, write, connect, syscall]}
              target: {type: string}
              rule: {type: string}
              fix: {type: string}
        signal: {type: integer}
        namespaces: {type: boolean}
        supervised: {type: boolean}
        landlock_abi: {type: integer}
        notices: {$ref: "#/components/schemas/Strings"}
        feedback: {type: string, description: What hooks want the agent to see.}
        error: {type: string, description: Why the command was refused or cut short.}

    Frame:
      type: object
      required: [type]
      additionalProperties: false
      properties:
        type: {enum: [stdout, stderr, exit]}
        data: {type: string}
        report: {$ref: "#/components/schemas/Report", unevaluatedProperties: false}

    Entry:
      type: object
      description: An entry of the audit log.
      required: [type, project, session, seq, timestamp, agent_id, action, decision, detail, previous_hash, hash]
      additionalProperties: false
      properties:
        type: {enum: [tool_allowed, tool_blocked, governance, recorded]}
        project: {type: string}
        session: {type: string}
        seq: {type: integer}
        timestamp: {$ref: "#/components/schemas/Time"}
        agent_id: {type: string}
        action: {type: string}
        decision: {type: string}
        detail: {type: object}
        previous_hash: {type: string}
        hash: {type: string}

    Run:
      type: object
      description: A command of the daemon's, with the last 16 KiB of its output. Credentials are masked.
      required: [id, session, agent_id, command, started, output, cut]
      additionalProperties: false
      properties:
        id: {type: string}
        session: {type: string}
        agent_id: {type: string}
        command: {type: string}
        started: {$ref: "#/components/schemas/Time"}
        output: {type: string}
        cut: {type: boolean}
        exit_code: {type: integer, description: Missing while it runs.}

    Chain:
      type: object
      required: [path, entries, tip]
      properties:
        path: {type: string}
        entries: {type: integer}
        tip: {type: string}
        fault: {type: object, properties: {line: {type: integer}, problem: {type: string}}}
        torn_line: {type: integer}
        notes: {$ref: "#/components/schemas/Strings"}

    Question:
      type: object
      description: Its text comes from an agent, and is not escaped.
      required: [tool]
      properties:
        agent: {type: string}
        tool: {type: string}
        subject: {type: string}
        dir: {type: string}
        parts:
          type: array
          items: {type: object, additionalProperties: false, properties: {text: {type: string}, why: {type: string}}}
        widest: {$ref: "#/components/schemas/Answer"}
        rules: {$ref: "#/components/schemas/Strings", description: What "always" would save.}
        running: {type: boolean, description: A running command caused it.}
        outside: {type: boolean, description: An approval opens a path or leaves the sandbox. A scoped token can only deny it.}

    PromptList:
      type: object
      required: [prompts]
      additionalProperties: false
      properties:
        prompts:
          type: array
          items:
            $ref: "#/components/schemas/Question"
            required: [id, asked]
            unevaluatedProperties: false
            properties:
              id: {type: string}
              asked: {$ref: "#/components/schemas/Time"}

    Reply:
      type: object
      required: [answer]
      additionalProperties: false
      properties:
        answer: {$ref: "#/components/schemas/Answer"}

    Message:
      type: object
      required: [seq, from, to, sent, kind, text]
      additionalProperties: false
      properties:
        seq: {type: integer}
        from: {type: string}
        to: {type: string}
        sent: {$ref: "#/components/schemas/Time"}
        kind: {const: information}
        text: {type: string, description: "Screened, quoted, and headed by where it came from."}

    Token:
      type: object
      required: [id, scope, token]
      additionalProperties: false
      properties:
        id: {type: string}
        scope: {enum: [scoped, console]}
        token: {type: string}
        workspaces: {$ref: "#/components/schemas/Strings"}

    Buckets:
      type: array
      description: Checks over time, oldest first.
      items:
        type: object
        required: [start, checks]
        additionalProperties: false
        properties:
          start: {$ref: "#/components/schemas/Time"}
          checks: {type: integer}
          failed: {type: integer}

    SessionSummary:
      type: object
      required: [id, state, started, workspace, checks, failed]
      additionalProperties: false
      properties:
        id: {type: string}
        state: &state {enum: [active, stopped, ended]}
        started: {$ref: "#/components/schemas/Time"}
        workspace: {type: string}
        checks: {type: integer}
        failed: {type: integer}
        recent: {$ref: "#/components/schemas/Buckets"}

    Session:
      type: object
      required: [id, state, workspace, started, log, agents, breaker, slo, auto_mode, approvals, autonomous]
      additionalProperties: false
      properties:
        id: {type: string}
        state: *state
        workspace: {type: string}
        started: {$ref: "#/components/schemas/Time"}
        log: {type: string}
        checkpoint:
          type: object
          additionalProperties: false
          properties:
            cause: {enum: [escalation, circuit-breaker, ended]}
            at: {$ref: "#/components/schemas/Time"}
            agent: {type: string}
            message: {type: string}
            log_seq: {type: integer}
            log_hash: {type: string}
        agents:
          type: array
          items:
            type: object
            additionalProperties: false
            properties:
              name: {type: string}
              agent_id: {type: string}
              trust: {type: number}
              ring: {enum: [1, 2, 3]}
              bad_turns: {type: object, additionalProperties: false, properties: {in_a_row: {type: integer}, in_window: {type: integer}}}
        breaker:
          type: object
          additionalProperties: false
          properties: {state: {enum: [closed, open, half-open]}, failures: {type: integer}}
        slo:
          type: object
          additionalProperties: false
          properties:
            target: {type: number}
            min_samples: {type: integer, description: A window with fewer checks raises no alert.}
            checks: {type: integer}
            failed: {type: integer}
            pass_rate: {type: number}
            alert: {enum: [ok, warning, critical]}
            warning: &burn
              type: object
              additionalProperties: false
              properties: {window_seconds: {type: number}, checks: {type: integer}, failed: {type: integer}, burn_rate: {type: number}}
            critical: *burn
            history: {$ref: "#/components/schemas/Buckets"}
        auto_mode:
          type: object
          additionalProperties: false
          properties: {in_a_row: {type: integer}, total: {type: integer}, "off": {type: boolean}}
        approvals: {type: integer}
        autonomous: {type: boolean, description: "It runs, or has run, in auto or bypassPermissions mode."}
