"""The catalogue's tables, as the steps from each format version to the next."""

_VERSION_1 = """
CREATE TABLE machines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    synthetic INTEGER NOT NULL,
    settings TEXT NOT NULL DEFAULT '{}'
);
CREATE TABLE baselines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine_id INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE,
    started TEXT,
    note TEXT NOT NULL DEFAULT '',
    model_id INTEGER REFERENCES models ON DELETE SET NULL
);
CREATE TABLE clips (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine_id INTEGER REFERENCES machines ON DELETE CASCADE,
    baseline_id INTEGER REFERENCES baselines ON DELETE CASCADE,
    content_hash TEXT NOT NULL,
    name TEXT NOT NULL,
    label TEXT NOT NULL DEFAULT '',
    guess TEXT NOT NULL DEFAULT '',
    split TEXT NOT NULL DEFAULT '',
    unit TEXT NOT NULL DEFAULT '',
    domain TEXT NOT NULL DEFAULT '',
    "group" TEXT NOT NULL DEFAULT '',
    recorded TEXT,
    added TEXT NOT NULL,
    reviewed INTEGER NOT NULL DEFAULT 0,
    note TEXT NOT NULL DEFAULT '',
    keep INTEGER NOT NULL DEFAULT 0,
    excluded TEXT NOT NULL DEFAULT '[]',
    usable INTEGER NOT NULL,
    problem TEXT NOT NULL,
    duration_s REAL NOT NULL,
    rate INTEGER NOT NULL,
    channels INTEGER NOT NULL,
    level_dbfs REAL
);
CREATE UNIQUE INDEX clips_by_content ON clips (content_hash, ifnull(machine_id, 0));
CREATE INDEX clips_by_machine ON clips (machine_id);
CREATE INDEX clips_by_baseline ON clips (baseline_id);
CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine_id INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE,
    baseline_id INTEGER NOT NULL REFERENCES baselines ON DELETE CASCADE,
    number INTEGER NOT NULL,
    content_hash TEXT NOT NULL,
    detector TEXT NOT NULL,
    filter TEXT NOT NULL,
    options TEXT,
    signature TEXT NOT NULL,
    healthy_count INTEGER NOT NULL,
    false_alarm_rate REAL NOT NULL,
    threshold REAL NOT NULL,
    check_threshold REAL NOT NULL,
    drift_level REAL NOT NULL,
    created TEXT NOT NULL
);
CREATE INDEX models_by_machine ON models (machine_id);
CREATE TABLE model_clips (
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    content_hash TEXT NOT NULL,
    PRIMARY KEY (model_id, content_hash)
) WITHOUT ROWID;
CREATE TABLE scores (
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    clip_id INTEGER NOT NULL REFERENCES clips ON DELETE CASCADE,
    verdict TEXT NOT NULL,
    score REAL,
    cause TEXT NOT NULL,
    problem TEXT NOT NULL,
    trained_on INTEGER NOT NULL,
    details TEXT NOT NULL,
    PRIMARY KEY (clip_id, model_id)
);
CREATE INDEX scores_by_model ON scores (model_id);
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine_id INTEGER REFERENCES machines ON DELETE CASCADE,
    lane TEXT NOT NULL,
    task TEXT NOT NULL,
    title TEXT NOT NULL,
    arguments TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    share REAL NOT NULL DEFAULT 0,
    message TEXT NOT NULL DEFAULT '',
    cancelling INTEGER NOT NULL DEFAULT 0,
    created TEXT NOT NULL
);
CREATE TABLE watched (
    path TEXT NOT NULL,
    stamp TEXT NOT NULL,
    PRIMARY KEY (path, stamp)
) WITHOUT ROWID
"""
_VERSION_2 = """
-- Machine-only and noise-only recordings get no verdict.
ALTER TABLE clips ADD COLUMN judged AS (label NOT IN ('clean', 'noise'));
ALTER TABLE clips ADD COLUMN rpm REAL;
ALTER TABLE baselines ADD COLUMN proposed_id INTEGER REFERENCES models ON DELETE SET NULL;
ALTER TABLE models ADD COLUMN still_learning INTEGER NOT NULL DEFAULT 0;
ALTER TABLE scores ADD COLUMN speed REAL;
ALTER TABLE scores ADD COLUMN rpm REAL;
-- A verdict given under earlier rules is shown only until it has been worked out again.
ALTER TABLE scores ADD COLUMN stale INTEGER NOT NULL DEFAULT 0;
UPDATE scores SET stale = 1;
CREATE INDEX stale_scores ON scores (model_id) WHERE stale;
DELETE FROM jobs WHERE task = 'scoring:score_task';
CREATE TABLE former_names (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    machine_id INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE
);
CREATE TABLE label_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    action TEXT NOT NULL
);
CREATE TABLE earlier_labels (
    change_id INTEGER NOT NULL REFERENCES label_changes ON DELETE CASCADE,
    clip_id INTEGER NOT NULL REFERENCES clips ON DELETE CASCADE,
    label TEXT NOT NULL,
    guess TEXT NOT NULL,
    split TEXT NOT NULL,
    reviewed INTEGER NOT NULL,
    keep INTEGER NOT NULL,
    PRIMARY KEY (change_id, clip_id)
);
CREATE INDEX earlier_labels_by_clip ON earlier_labels (clip_id);
ALTER TABLE clips ADD COLUMN fault TEXT NOT NULL DEFAULT '';
CREATE INDEX confirmed_faults ON clips (machine_id, fault) WHERE fault != '';
ALTER TABLE earlier_labels ADD COLUMN fault TEXT NOT NULL DEFAULT '';
ALTER TABLE scores ADD COLUMN sounds_like TEXT NOT NULL DEFAULT '';
ALTER TABLE models RENAME COLUMN drift_level TO strong_threshold;
-- Near enough, until the model has been read again.
UPDATE models SET strong_threshold = threshold + 2.5 * (threshold - check_threshold);
CREATE INDEX clips_in_time ON clips (baseline_id, ifnull(recorded, added), id);
CREATE TABLE case_notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine_id INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE,
    clip_id INTEGER REFERENCES clips ON DELETE SET NULL,
    change_id INTEGER,
    written TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX case_notes_by_clip ON case_notes (clip_id);
-- A baseline's state and cases, as far as its last clip. They follow from the scores, and are
-- dropped whenever anything up to that clip changes.
CREATE TABLE tracks (
    baseline_id INTEGER PRIMARY KEY REFERENCES baselines ON DELETE CASCADE,
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    made_with TEXT NOT NULL,
    last_time TEXT NOT NULL,
    last_clip INTEGER NOT NULL,
    track TEXT NOT NULL
);
CREATE INDEX tracks_by_model ON tracks (model_id);
CREATE TABLE case_clips (
    baseline_id INTEGER NOT NULL REFERENCES baselines ON DELETE CASCADE,
    number INTEGER NOT NULL,
    clip_id INTEGER NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (baseline_id, number, clip_id)
) WITHOUT ROWID;
CREATE TABLE state_changes (
    baseline_id INTEGER NOT NULL REFERENCES baselines ON DELETE CASCADE,
    time TEXT NOT NULL,
    state TEXT NOT NULL
);
CREATE INDEX state_changes_by_baseline ON state_changes (baseline_id);
CREATE TRIGGER track_after_new_score AFTER INSERT ON scores BEGIN
    DELETE FROM tracks WHERE model_id = new.model_id AND (last_time, last_clip) >=
    (SELECT ifnull(recorded, added), id FROM clips WHERE id = new.clip_id); END;
CREATE TRIGGER track_after_lost_score AFTER DELETE ON scores BEGIN
    DELETE FROM tracks WHERE model_id = old.model_id; END;
CREATE TRIGGER track_after_changed_clip
    AFTER UPDATE OF recorded, baseline_id, label, reviewed, fault ON clips
    WHEN EXISTS (SELECT 1 FROM scores WHERE clip_id = new.id) BEGIN
    DELETE FROM tracks WHERE baseline_id IN (old.baseline_id, new.baseline_id); END;
ALTER TABLE clips ADD COLUMN serial TEXT NOT NULL DEFAULT '';
ALTER TABLE clips ADD COLUMN lot TEXT NOT NULL DEFAULT '';
CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    digest TEXT NOT NULL UNIQUE,
    adopted INTEGER NOT NULL DEFAULT 0,
    created TEXT NOT NULL,
    revoked TEXT
);
CREATE TABLE receipts (
    machine_id INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE,
    key TEXT NOT NULL,
    clip_id INTEGER NOT NULL REFERENCES clips ON DELETE CASCADE,
    PRIMARY KEY (machine_id, key)
) WITHOUT ROWID;
CREATE INDEX receipts_by_clip ON receipts (clip_id);
CREATE TABLE alert_targets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    serious_only INTEGER NOT NULL,
    last_sent TEXT,
    problem TEXT NOT NULL DEFAULT ''
);
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    target_id INTEGER NOT NULL REFERENCES alert_targets ON DELETE CASCADE,
    alert TEXT NOT NULL
);
CREATE TABLE told_states (
    machine_id INTEGER PRIMARY KEY REFERENCES machines ON DELETE CASCADE,
    state TEXT,
    overdue INTEGER NOT NULL
)
"""
MIGRATIONS = (_VERSION_1, _VERSION_2)
"""Entry n takes a catalogue from version n to n + 1. Released entries never change.
A statement ends with a semicolon at the end of a line."""
