"""The model of the code editor: its text, caret and history, and what it knows of the language."""
