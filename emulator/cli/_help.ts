/** What `--help` prints. */
export const HELP = `Bedrock's models, AgentCore Runtime and Lambda durable executions, offline.

Usage:
  bedrock-emulator serve [flags]          Serve until stopped, and print the variables to export
  bedrock-emulator run FUNCTION [flags]   Run the durable function that the module FUNCTION exports as "handler".
                                          The timeline goes to stderr, and the result's JSON to stdout

Agents (NAME is the runtime's name in the ARN, and lets a flag repeat; an unnamed agent answers every ARN):
  --agent [NAME=]MODULE        A module whose default export is the job handler
  --agent-command CMD          A command that serves /ping and /invocations on the port in PORT
  --agent-url [NAME=]URL       An agent that is already running

Bedrock Agents (NAME is the action group's, "tools" by default, and lets the flag repeat):
  --action-group [NAME=]FILE   A module that exports a Lambda "handler", or a .json file with the group's fields

Models:
  --scripts FILE               What the models say: JSON, or a module that exports the scripts
  --watch                      Reload that file when it changes
  --strict                     Fail a model call that no script answers
  --default-text TEXT          The answer to such a call otherwise (OK.)
  --defaults mockingbird       Add Mockingbird's classifier, SOAP note and prescreen answers
  --validation PROFILE         documented (the default), live or off

Server:
  --port PORT                  8796 for serve, a free one for run
  --host HOST                  127.0.0.1
  --log pretty|json|off        The log on stderr (pretty)
  --admin-key KEY              Guards the admin routes (or MOCKINGBIRD_ADMIN_KEY)
  --seed NUMBER                Seeds generated IDs and fault rules (or MOCKINGBIRD_SEED)

Only for run:
  --input JSON                 The function's event ({})
  --input-file FILE            The same, from a file
  --real-time                  Sit out durable waits and retry delays, rather than jump over them
  --ui                         Keep the inspector open afterwards

  -h, --help                   Show this
  --version                    Show the version

Exit codes: 0 for success, 1 for a failed execution or start, 2 for a mistake in the command line.`;
