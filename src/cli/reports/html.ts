import { printable } from "../../runtime/text.js"

/** Outside text for an element, or for an attribute in double quotes. */
export function escapeHtml(text: string): string {
  return printable(text).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`)
}

/** The start of a page that loads nothing. It runs only the script with this SHA-256 digest, if one is given. */
export function pageStart(title: string, style: string, scriptDigest?: string): string {
  const scripts = scriptDigest === undefined ? "" : `; script-src 'sha256-${scriptDigest}'`
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'${scripts}">
<title>${title}</title>
<style>${style}</style>
<h1>${title}</h1>`
}
