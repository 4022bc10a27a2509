/** A reviewer's comments on lines of an artifact, in words for a model. */

import type { LineComment } from "./types.ts";

/** The text, and then a paragraph for each comment with its line quoted. */
export function withComments(text: string, comments: readonly LineComment[] = []): string {
  return [text, ...comments.map(paragraphFor)].filter(Boolean).join("\n\n");
}

function paragraphFor({ artifact, line, file, file_line, quote, text }: LineComment): string {
  // A model knows the place in the file, and has never seen the lines of the diff numbered.
  const place = file && file_line ? `${file}, line ${file_line}` : `${artifact}, line ${line}`;
  return `A reviewer commented on ${place}:\n> ${quote}\n${text}`;
}
