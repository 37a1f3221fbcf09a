"""Text, Markdown, Word and PDF files as rows and paragraphs."""
