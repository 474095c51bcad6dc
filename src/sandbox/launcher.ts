// The launcher is a shell script, since starting Node would cost more than all the rest of a command.

import { programAt } from "../limits/shell/sandbox-needs.js"
import { scriptPath } from "./private-folder.js"
import { shellWords } from "./quoting.js"

const HARMLESS =
  "PATH LANG LANGUAGE LC_ALL LC_CTYPE TZ TERM COLORTERM NO_COLOR FORCE_COLOR USER LOGNAME".split(" ")

/** What a shell answers for a command that it could not run. */
export const NOT_RUN = 126

/** What sandbox-runtime runs. The script comes through a descriptor, since anyone can read a command line. */
export const READ_SCRIPT = ". /dev/fd/4"

/** Opens a launcher's second connection. If that closes with no answer, the command is killed. */
export const LIFELINE = "lifeline"

const UNWATCHED =
  "toolcrib: the command was ended, as the process that watches its sandbox has gone. A person should look for new settings files."

/**
 * Takes a command line, then any paths that must stay unwritten. It asks the supervisor for the mounts as the command
 * starts, and the supervisor sees its connection close however it ends. The command inherits no other open file.
 * bubblewrap's child dies with it only once the mounts are made, so `_end` kills both.
 */
export function launcherScript(folder: string, port: number, id: string, names: readonly string[]): string {
  return `_seen= _quote="'\\\\''"
for _name in ${[...HARMLESS, ...names].join(" ")}; do
  [[ -v $_name ]] && _seen+="export $_name='\${!_name//\\'/"$_quote"}'; "
done
exec 3<>/dev/tcp/127.0.0.1/${port} && printf '%s\\0' ${id} "$PATH" "$PWD" "\${@:2}" "" >&3 &&
  read -ru 3 _plan && [[ $_plan =~ ^[0-9a-f]+$ ]] && . ${shellWords([scriptPath(folder, "plan-")])}"$_plan" ||
  { echo "toolcrib: the command did not run, as its sandbox cannot be reached." >&2; exit ${NOT_RUN}; }
_script="$_before $_seen $_inner '\${1//\\'/"$_quote"}' bash 4<&-"
_end() {
  kill -STOP $_self
  read -r _children </proc/$_self/task/$_self/children
  for _pid in $_children $_self; do ((_pid == BASHPID)) || kill -KILL $_pid; done
}
{ (
  exec 2>&5
  for _open in /proc/self/fd/*; do _open=\${_open##*/}; ((_open > 2)) && exec {_open}>&-; done
  _self=$BASHPID
  { trap "" PIPE; exec 3<>/dev/tcp/127.0.0.1/${port} && printf '%s\\0' ${LIFELINE} $_plan >&3 && read -ru 3 || _end; } \\
    </dev/null &>/dev/null &
  exec -c "\${_outer[@]}" 4<<<"$_script"
); } 5>&2 2>/dev/null
_status=$?
trap "" PIPE
printf '%s\\0' $_status >&3 2>/dev/null
IFS= read -rd "" -u 3 _notes 2>/dev/null || { echo ${shellWords([UNWATCHED])} >&2; exit ${NOT_RUN}; }
printf %s "$_notes" >&2
exit $_status
`
}

export interface Plan {
  /** The shell words that run `READ_SCRIPT` in isolation. */
  readonly outer: string
  /** The arguments of the bubblewrap within it. */
  readonly inner: readonly string[]
  readonly env: Readonly<Record<string, string>>
}

/** No variable is set before the last step, and no shell reads a start-up file: the command may have written one. */
export function planScript({ outer, inner, env }: Plan): string {
  const bwrap = [programAt("bwrap") as string, "--die-with-parent"]
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`)
  const last = [...bwrap, ...inner, "--", programAt("bash") as string, "--norc", "-c"]
  return [
    `_outer=(${outer})`,
    `_before=${shellWords([`export ${shellWords(variables)};`])}`,
    `_inner=${shellWords([`exec ${shellWords(last)}`])}`,
  ].join("\n")
}

export function refusalScript(why: string): string {
  return `printf '%s\\n' ${shellWords([`toolcrib: the command did not run, as ${why}`])} >&2; exit ${NOT_RUN}`
}
