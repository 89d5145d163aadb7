"""The most that the readers accept. Past these, input is refused before it fills the memory."""

MAX_LINE_CHARS = 16_000_000
MAX_NESTING = 100
MAX_LABELS = 1_000
# For what is held whole: a JSON list, a brat text, a DocBin, and the content of a ZIP file.
MAX_FILE_BYTES = 512 * 2**20
