import { realpathSync } from "node:fs"
import { dirname, relative } from "node:path"
import type { Finding } from "../../../project/project-error.js"
import { quote } from "../../../runtime/text.js"
import type { AgentFile } from "./agent-file.js"
import { agentsFolderOf } from "./folder.js"

/** Each file that has the name of an earlier one in its folder of agents. Claude loads only one of the two. */
export function duplicateNames(agents: readonly AgentFile[]): ReadonlyMap<AgentFile, Finding> {
  const firsts = new Map<string, string>()
  const found = new Map<AgentFile, Finding>()
  for (const agent of agents) {
    const { file, name } = agent
    const folder = agentsFolderOf(file) ?? dirname(file)
    const first = firsts.get(`${folder}\0${name}`) ?? file
    firsts.set(`${folder}\0${name}`, first)
    if (first === file || realpathSync(first) === realpathSync(file)) continue
    const message = `${relative(folder, first)} is also named ${quote(name)}, and Claude loads only one`
    found.set(agent, { ...agent.at("name"), message, hint: "Rename one of them." })
  }
  return found
}
