-- The team notes, and the user's shared notes, that are in force in each working tree of a project.
CREATE TABLE tree_notes (
    project INTEGER NOT NULL REFERENCES projects,
    root TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (project, root, memory)
) STRICT, WITHOUT ROWID;
CREATE INDEX tree_notes_by_memory ON tree_notes (memory);
