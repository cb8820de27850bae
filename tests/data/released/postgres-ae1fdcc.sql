CREATE TABLE turns (
    id text NOT NULL COLLATE pg_catalog."C",
    conversation bytea NOT NULL,
    "position" bigint NOT NULL,
    key bytea,
    record text NOT NULL,
    running boolean NOT NULL,
    ended_at_ms bigint,
    lane text COLLATE pg_catalog."C",
    due_at_ms bigint NOT NULL,
    owner text COLLATE pg_catalog."C",
    last_write bigint NOT NULL,
    blocked boolean NOT NULL,
    followed boolean NOT NULL,
    replaced boolean NOT NULL,
    pruned boolean NOT NULL,
    steps bigint NOT NULL,
    last_seq bigint NOT NULL,
    checksum bigint NOT NULL,
    cause text NOT NULL,
    retry_after_ms bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    reply bytea,
    transcript text
)
WITH (fillfactor='50', autovacuum_vacuum_scale_factor='0.02');
CREATE FUNCTION lock_key(conversation bytea) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN hashtextextended(encode(conversation, 'hex'::text), (('turns'::regclass)::oid)::bigint);
CREATE FUNCTION note_latest() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    IF EXISTS (TABLE added) THEN
        EXECUTE format('
            INSERT INTO %I.latest_turns AS known
            SELECT DISTINCT ON (conversation) conversation, position, id FROM added
            ORDER BY conversation, position DESC
            ON CONFLICT (conversation) DO UPDATE SET position = excluded.position, id = excluded.id
            WHERE known.position < excluded.position', TG_TABLE_SCHEMA);
    END IF;
    RETURN NULL;
END $$;
CREATE TABLE extras (
    turn text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    conversation bytea NOT NULL,
    "position" bigint NOT NULL,
    value text NOT NULL
);
CREATE TABLE frames (
    turn text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    kind text NOT NULL,
    text bytea NOT NULL,
    keep bigint NOT NULL,
    status text,
    reason text
);
CREATE TABLE hooks (
    name text NOT NULL
);
CREATE TABLE journal (
    turn text NOT NULL COLLATE pg_catalog."C",
    step bigint NOT NULL,
    at_ms bigint NOT NULL,
    event text NOT NULL,
    transitions text NOT NULL,
    setup text NOT NULL,
    note text
);
CREATE TABLE latest_turns (
    conversation bytea NOT NULL,
    "position" bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE messages (
    turn text NOT NULL COLLATE pg_catalog."C",
    text bytea NOT NULL,
    context text NOT NULL
);
CREATE TABLE places (
    place text NOT NULL COLLATE pg_catalog."C",
    turn text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE setups (
    id text NOT NULL,
    design text NOT NULL,
    fingerprint text NOT NULL,
    policy text NOT NULL
);
CREATE TABLE turnproof_version (
    version integer NOT NULL
);
CREATE TABLE workers (
    id text NOT NULL,
    expires_at_ms bigint NOT NULL
);
INSERT INTO frames VALUES ('018cc251f62f000a5c567d0e27e44bf2', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251f62f000a5c567d0e27e44bf2', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f62f000a5c567d0e27e44bf2', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f62f000a5c567d0e27e44bf2', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251f62f000a5c567d0e27e44bf2', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f7e2000f73e96a50b5681e2e', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251f7e2000f73e96a50b5681e2e', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f7e2000f73e96a50b5681e2e', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f7e2000f73e96a50b5681e2e', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251f7e2000f73e96a50b5681e2e', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 4, 'step', '\x7b2263616c6c73223a205b7b226b6579223a202230313863633235316639393230303065623965376130306336316562353131372d312d30222c20226964223a202261222c20226e616d65223a20226c6f6f6b7570222c2022617267756d656e7473223a207b226f72646572223a20377d7d2c207b226b6579223a202230313863633235316639393230303065623965376130306336316562353131372d312d31222c20226964223a202262222c20226e616d65223a20226c6f6f6b7570222c2022617267756d656e7473223a207b226f72646572223a202d317d7d5d2c2022726561736f6e696e67223a205b7b2274657874223a20224c6f6f6b2069742075702e222c20226d65746164617461223a207b227369676e6174757265223a2022616263227d7d5d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 5, 'call', '\x7b226b6579223a202230313863633235316639393230303065623965376130306336316562353131372d312d30222c2022737461747573223a2022726571756573746564222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 6, 'call', '\x7b226b6579223a202230313863633235316639393230303065623965376130306336316562353131372d312d31222c2022737461747573223a2022726571756573746564222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 7, 'call', '\x7b226b6579223a202230313863633235316639393230303065623965376130306336316562353131372d312d30222c2022737461747573223a202272756e6e696e67222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 8, 'call', '\x7b226b6579223a202230313863633235316639393230303065623965376130306336316562353131372d312d31222c2022737461747573223a202272756e6e696e67222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 9, 'call', '\x7b226b6579223a202230313863633235316639393230303065623965376130306336316562353131372d312d30222c2022737461747573223a20226f6b222c2022726561736f6e223a206e756c6c2c2022726573756c74223a207b22746f74616c223a2031322e357d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 10, 'call', '\x7b226b6579223a202230313863633235316639393230303065623965376130306336316562353131372d312d31222c2022737461747573223a20226572726f72222c2022726561736f6e223a2022746f6f6c5f6572726f72222c2022726573756c74223a20224b65794572726f723a202d31227d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 12, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251f992000eb9e7a00c61eb5117', 11, 'text', '\x446f6e652e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fb57000474f931b9d516184d', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251fb57000474f931b9d516184d', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fb57000474f931b9d516184d', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fb57000474f931b9d516184d', 4, 'end', '\x', 0, 'failed', 'model_error');
INSERT INTO frames VALUES ('018cc251fd05000868cb6fc1c74f4176', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251fd05000868cb6fc1c74f4176', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fd05000868cb6fc1c74f4176', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fd05000868cb6fc1c74f4176', 4, 'status', '\x', 0, 'recovering', NULL);
INSERT INTO frames VALUES ('018cc251fd05000868cb6fc1c74f4176', 5, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251fd05000868cb6fc1c74f4176', 6, 'reset', '\x', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fd05000868cb6fc1c74f4176', 7, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fd05000868cb6fc1c74f4176', 8, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fd05000868cb6fc1c74f4176', 10, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251fd05000868cb6fc1c74f4176', 9, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251ff98000723c516b690def628', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251ff98000723c516b690def628', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251ff98000723c516b690def628', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251ff98000723c516b690def628', 4, 'end', '\x', 0, 'cancelled', 'user_cancelled');
INSERT INTO frames VALUES ('018cc25200e4000a48f73632220de9c9', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc25200e4000a48f73632220de9c9', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25200e4000a48f73632220de9c9', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25200e4000a48f73632220de9c9', 4, 'end', '\x', 0, 'superseded', 'conversation_changed');
INSERT INTO frames VALUES ('018cc2520227000f385ef627570fd98f', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc2520227000f385ef627570fd98f', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520227000f385ef627570fd98f', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520227000f385ef627570fd98f', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc2520227000f385ef627570fd98f', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25203d900065990c019e6db1247', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc25203d900065990c019e6db1247', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25203d900065990c019e6db1247', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25203d900065990c019e6db1247', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc25203d900065990c019e6db1247', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252058a000d7538bdb0c68bb5d5', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc252058a000d7538bdb0c68bb5d5', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252058a000d7538bdb0c68bb5d5', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252058a000d7538bdb0c68bb5d5', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc252058a000d7538bdb0c68bb5d5', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252073c0002038bc72345c531a9', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc252073c0002038bc72345c531a9', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252073c0002038bc72345c531a9', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252073c0002038bc72345c531a9', 4, 'step', '\x7b2263616c6c73223a205b7b226b6579223a202230313863633235323037336330303032303338626337323334356335333161392d312d30222c20226964223a202261222c20226e616d65223a2022726566756e64222c2022617267756d656e7473223a207b226f72646572223a20377d7d5d2c2022726561736f6e696e67223a205b5d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252073c0002038bc72345c531a9', 5, 'call', '\x7b226b6579223a202230313863633235323037336330303032303338626337323334356335333161392d312d30222c2022737461747573223a20226177616974696e675f617070726f76616c222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252073c0002038bc72345c531a9', 6, 'status', '\x', 0, 'waiting', NULL);
INSERT INTO frames VALUES ('018cc25208e900088bec09bf9d0e4b98', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc25208e900088bec09bf9d0e4b98', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25208e900088bec09bf9d0e4b98', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25208e900088bec09bf9d0e4b98', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc25208e900088bec09bf9d0e4b98', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520a9a0003e5263a7d655f19a8', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc2520a9a0003e5263a7d655f19a8', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520a9a0003e5263a7d655f19a8', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520be4000638fcaef9b84cff72', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc2520be4000638fcaef9b84cff72', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520be4000638fcaef9b84cff72', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520be4000638fcaef9b84cff72', 4, 'step', '\x7b2263616c6c73223a205b7b226b6579223a202230313863633235323062653430303036333866636165663962383463666637322d312d30222c20226964223a202261222c20226e616d65223a2022636861726765222c2022617267756d656e7473223a207b226f72646572223a20377d7d5d2c2022726561736f6e696e67223a205b5d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520be4000638fcaef9b84cff72', 5, 'call', '\x7b226b6579223a202230313863633235323062653430303036333866636165663962383463666637322d312d30222c2022737461747573223a2022726571756573746564222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520be4000638fcaef9b84cff72', 6, 'call', '\x7b226b6579223a202230313863633235323062653430303036333866636165663962383463666637322d312d30222c2022737461747573223a202272756e6e696e67222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO hooks VALUES ('on_outcome');
INSERT INTO hooks VALUES ('tenants');
INSERT INTO journal VALUES ('018cc251f62f000a5c567d0e27e44bf2', 1, 1704067200559, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f62f000a5c567d0e27e44bf2', 2, 1704067200570, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f62f000a5c567d0e27e44bf2', 3, 1704067200570, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f62f000a5c567d0e27e44bf2', 4, 1704067200670, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f62f000a5c567d0e27e44bf2', 6, 1704067200772, '{"name":"finish","lease":1}', 'no_incident complete', '199e9bdcba30', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc251f62f000a5c567d0e27e44bf2', 5, 1704067200772, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f62f000a5c567d0e27e44bf2', 7, 1704067200775, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f7e2000f73e96a50b5681e2e', 1, 1704067200994, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f7e2000f73e96a50b5681e2e', 2, 1704067201009, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f7e2000f73e96a50b5681e2e', 3, 1704067201009, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f7e2000f73e96a50b5681e2e', 4, 1704067201113, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f7e2000f73e96a50b5681e2e', 6, 1704067201212, '{"name":"finish","lease":1}', 'no_incident complete', '199e9bdcba30', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc251f7e2000f73e96a50b5681e2e', 5, 1704067201212, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f7e2000f73e96a50b5681e2e', 7, 1704067201218, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f992000eb9e7a00c61eb5117', 1, 1704067201426, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f992000eb9e7a00c61eb5117', 2, 1704067201431, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f992000eb9e7a00c61eb5117', 3, 1704067201431, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f992000eb9e7a00c61eb5117', 4, 1704067201532, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f992000eb9e7a00c61eb5117', 5, 1704067201638, '{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc251f992000eb9e7a00c61eb5117-1-0\",\"id\":\"a\",\"name\":\"lookup\",\"arguments\":{\"order\":7}},{\"key\":\"018cc251f992000eb9e7a00c61eb5117-1-1\",\"id\":\"b\",\"name\":\"lookup\",\"arguments\":{\"order\":-1}}],\"reasoning\":[{\"text\":\"Look it up.\",\"metadata\":{\"signature\":\"abc\"}}]}","calls":[[true,false],[true,false]]}', 'act accept_call accept_call run run', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f992000eb9e7a00c61eb5117', 6, 1704067201652, '{"name":"tool_ok","lease":2,"text":"{\"total\":12.5}","batch":1}', 'keep_acting store_result', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f992000eb9e7a00c61eb5117', 7, 1704067201652, '{"name":"tool_error","lease":2,"text":"\"KeyError: -1\"","batch":1,"position":1}', 'next_step store_error', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f992000eb9e7a00c61eb5117', 8, 1704067201661, '{"name":"open","lease":3}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f992000eb9e7a00c61eb5117', 10, 1704067201661, '{"name":"finish","lease":3,"earlier_text":true}', 'no_incident complete', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f992000eb9e7a00c61eb5117', 9, 1704067201661, '{"name":"chunk","lease":3,"text":"Done."}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251f992000eb9e7a00c61eb5117', 11, 1704067201665, '{"name":"outcome_delivered","lease":3}', 'deliver_outcome', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fb57000474f931b9d516184d', 1, 1704067201879, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fb57000474f931b9d516184d', 2, 1704067201885, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fb57000474f931b9d516184d', 3, 1704067201885, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fb57000474f931b9d516184d', 4, 1704067201986, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fb57000474f931b9d516184d', 5, 1704067202088, '{"name":"permanent_error","lease":1}', 'fail', '199e9bdcba30', '{"error":"ValueError: no"}');
INSERT INTO journal VALUES ('018cc251fb57000474f931b9d516184d', 6, 1704067202099, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 1, 1704067202309, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 2, 1704067202315, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 3, 1704067202315, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 4, 1704067202416, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 5, 1704067202524, '{"name":"transient_error","lease":1}', 'plan_retry interrupt', '199e9bdcba30', '{"error":"Transient: busy"}');
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 6, 1704067202524, '{"name":"allow","lease":1,"delay_ms":6}', 'schedule back_off', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 7, 1704067202533, '{"name":"wake"}', 'attempt resume_retry', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 8, 1704067202559, '{"name":"open","lease":2}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 9, 1704067202559, '{"name":"chunk","lease":2,"text":"Nul \u0000, "}', 'replace_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 10, 1704067202656, '{"name":"chunk","lease":2,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 12, 1704067202755, '{"name":"finish","lease":2}', 'resolve complete', '199e9bdcba30', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 11, 1704067202755, '{"name":"chunk","lease":2,"text":"the end."}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251fd05000868cb6fc1c74f4176', 13, 1704067202760, '{"name":"outcome_delivered","lease":2}', 'deliver_outcome', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251ff98000723c516b690def628', 1, 1704067202968, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251ff98000723c516b690def628', 2, 1704067202977, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251ff98000723c516b690def628', 3, 1704067202977, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251ff98000723c516b690def628', 4, 1704067203078, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251ff98000723c516b690def628', 5, 1704067203294, '{"name":"cancel"}', 'cancel', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25200e4000a48f73632220de9c9', 1, 1704067203300, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25200e4000a48f73632220de9c9', 2, 1704067203306, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc251ff98000723c516b690def628', 6, 1704067203306, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25200e4000a48f73632220de9c9', 3, 1704067203306, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25200e4000a48f73632220de9c9', 4, 1704067203405, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25200e4000a48f73632220de9c9', 5, 1704067203623, '{"name":"supersede","by":"018cc2520227000f385ef627570fd98f","newer_message":true}', 'supersede', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520227000f385ef627570fd98f', 1, 1704067203623, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25200e4000a48f73632220de9c9', 6, 1704067203634, '{"name":"outcome_delivered","lease":1,"newer_message":true}', 'deliver_outcome', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520227000f385ef627570fd98f', 2, 1704067203637, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520227000f385ef627570fd98f', 3, 1704067203637, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520227000f385ef627570fd98f', 4, 1704067203739, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520227000f385ef627570fd98f', 6, 1704067203836, '{"name":"finish","lease":1}', 'no_incident complete', '199e9bdcba30', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc2520227000f385ef627570fd98f', 5, 1704067203836, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520227000f385ef627570fd98f', 7, 1704067203852, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25203d900065990c019e6db1247', 1, 1704067204057, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25203d900065990c019e6db1247', 2, 1704067204062, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25203d900065990c019e6db1247', 3, 1704067204062, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25203d900065990c019e6db1247', 4, 1704067204164, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25203d900065990c019e6db1247', 6, 1704067204267, '{"name":"finish","lease":1}', 'no_incident complete', '199e9bdcba30', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc25203d900065990c019e6db1247', 5, 1704067204267, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25203d900065990c019e6db1247', 7, 1704067204277, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc252058a000d7538bdb0c68bb5d5', 1, 1704067204490, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc252058a000d7538bdb0c68bb5d5', 2, 1704067204501, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc252058a000d7538bdb0c68bb5d5', 3, 1704067204501, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc252058a000d7538bdb0c68bb5d5', 4, 1704067204605, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc252058a000d7538bdb0c68bb5d5', 6, 1704067204703, '{"name":"finish","lease":1}', 'no_incident complete', '199e9bdcba30', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc252058a000d7538bdb0c68bb5d5', 5, 1704067204703, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc252058a000d7538bdb0c68bb5d5', 7, 1704067204707, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc252073c0002038bc72345c531a9', 1, 1704067204924, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc252073c0002038bc72345c531a9', 2, 1704067204933, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc252073c0002038bc72345c531a9', 3, 1704067204933, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc252073c0002038bc72345c531a9', 4, 1704067205034, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc252073c0002038bc72345c531a9', 5, 1704067205132, '{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc252073c0002038bc72345c531a9-1-0\",\"id\":\"a\",\"name\":\"refund\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,true]]}', 'ask ask_approval', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25208e900088bec09bf9d0e4b98', 1, 1704067205353, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25208e900088bec09bf9d0e4b98', 2, 1704067205358, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25208e900088bec09bf9d0e4b98', 3, 1704067205358, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25208e900088bec09bf9d0e4b98', 4, 1704067205461, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc25208e900088bec09bf9d0e4b98', 6, 1704067205559, '{"name":"finish","lease":1}', 'no_incident complete', '199e9bdcba30', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc25208e900088bec09bf9d0e4b98', 5, 1704067205559, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520a9a0003e5263a7d655f19a8', 1, 1704067205786, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520a9a0003e5263a7d655f19a8', 2, 1704067205794, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520a9a0003e5263a7d655f19a8', 3, 1704067205794, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520a9a0003e5263a7d655f19a8', 4, 1704067205894, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520be4000638fcaef9b84cff72', 1, 1704067206116, '{"name":"wake"}', 'start', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520be4000638fcaef9b84cff72', 2, 1704067206126, '{"name":"open","lease":1}', 'open_stream', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520be4000638fcaef9b84cff72', 3, 1704067206126, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520be4000638fcaef9b84cff72', 4, 1704067206227, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', '199e9bdcba30', NULL);
INSERT INTO journal VALUES ('018cc2520be4000638fcaef9b84cff72', 5, 1704067206325, '{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc2520be4000638fcaef9b84cff72-1-0\",\"id\":\"a\",\"name\":\"charge\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,false]]}', 'act accept_call run', '199e9bdcba30', NULL);
INSERT INTO latest_turns VALUES ('\x63686174', 3, '018cc251f7e2000f73e96a50b5681e2e');
INSERT INTO latest_turns VALUES ('\x746f6f6c73', 1, '018cc251f992000eb9e7a00c61eb5117');
INSERT INTO latest_turns VALUES ('\x6661696c6564', 1, '018cc251fb57000474f931b9d516184d');
INSERT INTO latest_turns VALUES ('\x7265636f7665726564', 1, '018cc251fd05000868cb6fc1c74f4176');
INSERT INTO latest_turns VALUES ('\x63616e63656c6c6564', 1, '018cc251ff98000723c516b690def628');
INSERT INTO latest_turns VALUES ('\x73757065727365646564', 2, '018cc2520227000f385ef627570fd98f');
INSERT INTO latest_turns VALUES ('\x7265706c61636564', 2, '018cc252058a000d7538bdb0c68bb5d5');
INSERT INTO latest_turns VALUES ('\x77616974696e67', 1, '018cc252073c0002038bc72345c531a9');
INSERT INTO latest_turns VALUES ('\x6f776564', 1, '018cc25208e900088bec09bf9d0e4b98');
INSERT INTO latest_turns VALUES ('\x6b696c6c656420696e207468652074657874', 1, '018cc2520a9a0003e5263a7d655f19a8');
INSERT INTO latest_turns VALUES ('\x6b696c6c656420696e206120746f6f6c', 2, '018cc2520d8d0000d2f579ad8511a77c');
INSERT INTO messages VALUES ('018cc251f45900023f3bd710f972b54d', '\x7072756e6564', 'null');
INSERT INTO messages VALUES ('018cc251f62f000a5c567d0e27e44bf2', '\x636f6d706c65746564', '{"user":"Zo\u00eb","tags":[1,null]}');
INSERT INTO messages VALUES ('018cc251f7e2000f73e96a50b5681e2e', '\x6f6464200020f09f8e89', 'null');
INSERT INTO messages VALUES ('018cc251f992000eb9e7a00c61eb5117', '\x746f6f6c73', 'null');
INSERT INTO messages VALUES ('018cc251fb57000474f931b9d516184d', '\x6661696c6564', 'null');
INSERT INTO messages VALUES ('018cc251fd05000868cb6fc1c74f4176', '\x7265636f7665726564', 'null');
INSERT INTO messages VALUES ('018cc251ff98000723c516b690def628', '\x63616e63656c6c6564', 'null');
INSERT INTO messages VALUES ('018cc25200e4000a48f73632220de9c9', '\x73757065727365646564', 'null');
INSERT INTO messages VALUES ('018cc2520227000f385ef627570fd98f', '\x7375706572736564696e67', 'null');
INSERT INTO messages VALUES ('018cc25203d900065990c019e6db1247', '\x7265706c61636564', 'null');
INSERT INTO messages VALUES ('018cc252058a000d7538bdb0c68bb5d5', '\x7265706c6163696e67', 'null');
INSERT INTO messages VALUES ('018cc252073c0002038bc72345c531a9', '\x77616974696e67', 'null');
INSERT INTO messages VALUES ('018cc25208e900088bec09bf9d0e4b98', '\x6f776564', 'null');
INSERT INTO messages VALUES ('018cc2520a9a0003e5263a7d655f19a8', '\x6b696c6c656420696e207468652074657874', 'null');
INSERT INTO messages VALUES ('018cc2520be4000638fcaef9b84cff72', '\x6b696c6c656420696e206120746f6f6c', 'null');
INSERT INTO messages VALUES ('018cc2520d8d0000d2f579ad8511a77c', '\x717565756564', 'null');
INSERT INTO setups VALUES ('199e9bdcba30', 'default', '21d9aab12c0a-dd3b087094b0', '{"max_attempts":10,"max_recoveries":50,"no_progress_timeout_ms":300000,"max_recovery_work":1000,"max_oom_retries":3,"max_free_restarts":20,"debounce_ms":0,"stall_timeout_ms":120000,"retry_delay_ms":10,"lease_ms":15000,"max_steps":25,"continue_partial":false,"max_hold_ms":0}');
INSERT INTO turnproof_version VALUES (3);
INSERT INTO turns VALUES ('018cc251f45900023f3bd710f972b54d', '\x63686174', 1, '\x7072756e6564', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200089,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067200336, NULL, 1704067200089, NULL, 6, false, false, false, true, 7, 5, 549028306, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc251f62f000a5c567d0e27e44bf2', '\x63686174', 2, '\x636f6d706c65746564', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200559,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067200772, NULL, 1704067200559, NULL, 14, false, false, false, false, 7, 5, 2243540479, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc251f992000eb9e7a00c61eb5117', '\x746f6f6c73', 1, '\x746f6f6c73', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067201426,"leased":false,"lease":3,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":2,"started_at_ms":0,"batches":1,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067201661, NULL, 1704067201426, NULL, 30, false, false, false, false, 11, 12, 2971322477, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20446f6e652e', '[{"calls":[{"key":"018cc251f992000eb9e7a00c61eb5117-1-0","id":"a","name":"lookup","arguments":{"order":7},"status":"ok","reason":null,"result":{"total":12.5}},{"key":"018cc251f992000eb9e7a00c61eb5117-1-1","id":"b","name":"lookup","arguments":{"order":-1},"status":"error","reason":"tool_error","result":"KeyError: -1"}],"reasoning":[{"text":"Look it up.","metadata":{"signature":"abc"}}],"text":"Nul \u0000, emoji \ud83c\udf89, "}]');
INSERT INTO turns VALUES ('018cc251f7e2000f73e96a50b5681e2e', '\x63686174', 3, '\x6f6464200020f09f8e89', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200994,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067201212, NULL, 1704067200994, NULL, 21, false, false, false, false, 7, 5, 265156746, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc251fb57000474f931b9d516184d', '\x6661696c6564', 1, '\x6661696c6564', '{"version":1,"state":"failed","incident":"none","reason":"model_error","superseded_by":"","accepted_at_ms":1704067201879,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067202088, NULL, 1704067201879, NULL, 36, false, false, false, false, 6, 4, 1472417690, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20', NULL);
INSERT INTO turns VALUES ('018cc251fd05000868cb6fc1c74f4176', '\x7265636f7665726564', 1, '\x7265636f7665726564', '{"version":1,"state":"completed","incident":"completed","reason":"","superseded_by":"","accepted_at_ms":1704067202309,"leased":false,"lease":2,"duty":"none","due_at_ms":0,"kind":"retry","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":1,"recoveries":1,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":6,"first_seen_at_ms":1704067202524,"last_attempt_at_ms":1704067202524}', false, 1704067202755, NULL, 1704067202309, NULL, 48, false, false, false, false, 13, 10, 3455765736, 'transient_error', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc25200e4000a48f73632220de9c9', '\x73757065727365646564', 1, '\x73757065727365646564', '{"version":1,"state":"superseded","incident":"none","reason":"conversation_changed","superseded_by":"018cc2520227000f385ef627570fd98f","accepted_at_ms":1704067203300,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067203623, NULL, 1704067203300, NULL, 61, false, true, false, false, 6, 4, 157203440, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20', NULL);
INSERT INTO turns VALUES ('018cc251ff98000723c516b690def628', '\x63616e63656c6c6564', 1, '\x63616e63656c6c6564', '{"version":1,"state":"cancelled","incident":"none","reason":"user_cancelled","superseded_by":"","accepted_at_ms":1704067202968,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067203294, NULL, 1704067202968, NULL, 55, false, false, false, false, 6, 4, 1463758842, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20', NULL);
INSERT INTO turns VALUES ('018cc2520227000f385ef627570fd98f', '\x73757065727365646564', 2, '\x7375706572736564696e67', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067203623,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067203836, NULL, 1704067203623, NULL, 66, false, false, false, false, 7, 5, 783034194, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc25203d900065990c019e6db1247', '\x7265706c61636564', 1, '\x7265706c61636564', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204057,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067204267, NULL, 1704067204057, NULL, 73, false, true, true, false, 7, 5, 1891595729, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc252058a000d7538bdb0c68bb5d5', '\x7265706c61636564', 2, '\x7265706c6163696e67', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204490,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067204703, NULL, 1704067204490, NULL, 80, false, false, false, false, 7, 5, 1156488024, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc25208e900088bec09bf9d0e4b98', '\x6f776564', 1, '\x6f776564', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205353,"leased":false,"lease":1,"duty":"announce","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067205559, NULL, 1704067205353, 'c32fc715dd696a29', 92, false, false, false, false, 6, 5, 3543141224, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc252073c0002038bc72345c531a9', '\x77616974696e67', 1, '\x77616974696e67', '{"version":1,"state":"waiting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204924,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":1,"calls":[[false,true,"awaiting_approval",""]],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, NULL, NULL, 1704067204924, NULL, 85, false, false, false, false, 5, 6, 2069831421, '', 0, 0, 0, NULL, NULL);
INSERT INTO turns VALUES ('018cc2520a9a0003e5263a7d655f19a8', '\x6b696c6c656420696e207468652074657874', 1, '\x6b696c6c656420696e207468652074657874', '{"version":1,"state":"streaming","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205786,"leased":true,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":1704067205786,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', true, NULL, NULL, 1704067205786, 'c32fc715dd696a29', 96, false, false, false, false, 4, 3, 1832721341, '', 0, 0, 0, NULL, NULL);
INSERT INTO turns VALUES ('018cc2520d8d0000d2f579ad8511a77c', '\x6b696c6c656420696e206120746f6f6c', 2, '\x717565756564', '{"version":1,"state":"queued","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067206541,"leased":false,"lease":0,"duty":"start","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, NULL, NULL, 1704067206541, NULL, 0, true, false, false, false, 0, 0, 674905848, '', 0, 0, 0, NULL, NULL);
INSERT INTO turns VALUES ('018cc2520be4000638fcaef9b84cff72', '\x6b696c6c656420696e206120746f6f6c', 1, '\x6b696c6c656420696e206120746f6f6c', '{"version":1,"state":"acting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067206116,"leased":true,"lease":2,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":1704067206325,"batches":1,"calls":[[false,false,"running",""]],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', true, NULL, NULL, 1704067206116, 'c32fc715dd696a29', 103, false, true, false, false, 5, 6, 3697432883, '', 0, 0, 0, NULL, NULL);
INSERT INTO workers VALUES ('c32fc715dd696a29', 1704067218852);
ALTER TABLE ONLY extras
    ADD CONSTRAINT extras_pkey PRIMARY KEY (turn, name);
ALTER TABLE ONLY frames
    ADD CONSTRAINT frames_pkey PRIMARY KEY (turn, seq);
ALTER TABLE ONLY hooks
    ADD CONSTRAINT hooks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (turn, step);
ALTER TABLE ONLY latest_turns
    ADD CONSTRAINT latest_turns_pkey PRIMARY KEY (conversation);
ALTER TABLE ONLY messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (turn);
ALTER TABLE ONLY places
    ADD CONSTRAINT places_pkey PRIMARY KEY (place, turn);
ALTER TABLE ONLY setups
    ADD CONSTRAINT setups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX due_turns ON turns USING btree (lane, due_at_ms) WHERE (lane IS NOT NULL);
CREATE INDEX endings_in_period_5 ON turns USING btree ((
CASE
    WHEN running THEN 'running'::text
    WHEN (strpos(record, '"on_hold":true'::text) > 0) THEN 'on_hold'::text
    ELSE split_part(record, '"'::text, 6)
END) COLLATE "C", substr(id, 1, 5), ((conversation || '\x'::bytea))) WHERE (ended_at_ms IS NOT NULL);
CREATE INDEX endings_in_period_7 ON turns USING btree ((
CASE
    WHEN running THEN 'running'::text
    WHEN (strpos(record, '"on_hold":true'::text) > 0) THEN 'on_hold'::text
    ELSE split_part(record, '"'::text, 6)
END) COLLATE "C", substr(id, 1, 7), ((conversation || '\x'::bytea))) WHERE (ended_at_ms IS NOT NULL);
CREATE INDEX endings_in_period_9 ON turns USING btree ((
CASE
    WHEN running THEN 'running'::text
    WHEN (strpos(record, '"on_hold":true'::text) > 0) THEN 'on_hold'::text
    ELSE split_part(record, '"'::text, 6)
END) COLLATE "C", substr(id, 1, 9), ((conversation || '\x'::bytea))) WHERE (ended_at_ms IS NOT NULL);
CREATE INDEX extras_in_order ON extras USING btree (conversation, name, "position");
CREATE INDEX latest_by_id ON latest_turns USING btree (id);
CREATE INDEX latest_in_period_5 ON latest_turns USING btree (substr(id, 1, 5), ((conversation || '\x'::bytea)));
CREATE INDEX latest_in_period_7 ON latest_turns USING btree (substr(id, 1, 7), ((conversation || '\x'::bytea)));
CREATE INDEX latest_in_period_9 ON latest_turns USING btree (substr(id, 1, 9), ((conversation || '\x'::bytea)));
CREATE UNIQUE INDEX one_running_turn ON turns USING btree (conversation) WHERE running;
CREATE UNIQUE INDEX one_turn_for_a_key ON turns USING btree (conversation, key) WHERE (key IS NOT NULL);
CREATE INDEX owned_turns ON turns USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX places_by_turn ON places USING btree (turn);
CREATE INDEX prunable_turns ON turns USING btree (ended_at_ms) WHERE ((ended_at_ms IS NOT NULL) AND (NOT pruned));
CREATE INDEX turns_by_status ON turns USING btree ((
CASE
    WHEN running THEN 'running'::text
    WHEN (strpos(record, '"on_hold":true'::text) > 0) THEN 'on_hold'::text
    ELSE split_part(record, '"'::text, 6)
END) COLLATE "C", ((id || ''::text)));
CREATE INDEX turns_in_doubt ON turns USING btree (((id || ''::text))) WHERE (strpos(transcript, '"status":"unknown"'::text) > 0);
CREATE UNIQUE INDEX turns_in_order ON turns USING btree (conversation, "position");
CREATE INDEX unended_turns ON turns USING btree (conversation, "position") WHERE (ended_at_ms IS NULL);
CREATE TRIGGER note_latest AFTER INSERT ON turns REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION note_latest();
ALTER TABLE ONLY extras
    ADD CONSTRAINT extras_turn_fkey FOREIGN KEY (turn) REFERENCES turns(id) ON DELETE CASCADE;
ALTER TABLE ONLY latest_turns
    ADD CONSTRAINT latest_turns_id_fkey FOREIGN KEY (id) REFERENCES turns(id) ON DELETE CASCADE;
