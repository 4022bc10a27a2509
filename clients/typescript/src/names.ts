/** The form in which the server compares the names of tasks and agents. */
export function fold(name: string): string {
  return String(name).normalize("NFKC").trim().toLowerCase();
}
