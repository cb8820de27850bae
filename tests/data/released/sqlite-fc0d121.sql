PRAGMA application_id = 1416983150;
PRAGMA user_version = 4;
PRAGMA journal_mode = wal;
BEGIN TRANSACTION;
CREATE TABLE chunks (
    turn TEXT NOT NULL,
    part INTEGER NOT NULL,  -- seq / 16
    shared TEXT NOT NULL,  -- the setup, the transitions, and the event before and after its text
    steps TEXT NOT NULL,  -- JSON arrays, joined by commas: [seq, step, at_ms, text]
    PRIMARY KEY (turn, part, shared)
);
INSERT INTO "chunks" VALUES('018cc251f6bb0002dab3a15db17216f8',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067200811,"emoji \ud83c\udf89, "],[4,5,1704067200907,"the end."]');
INSERT INTO "chunks" VALUES('018cc251f8590003dd546b40146b768d',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067201223,"emoji \ud83c\udf89, "],[4,5,1704067201320,"the end."]');
INSERT INTO "chunks" VALUES('018cc251f9fc000b826d1e59c50f440f',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067201637,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc251f9fc000b826d1e59c50f440f',0,'abf91492ddc6
add_text
{"name":"chunk","lease":3,"text":
}','[11,9,1704067201747,"Done."]');
INSERT INTO "chunks" VALUES('018cc251fbaf000ba0432e7846c88e1e',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067202073,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc251fd4f000a7b5da8fe80222073',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067202490,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc251fd4f000a7b5da8fe80222073',0,'abf91492ddc6
add_text
{"name":"chunk","lease":2,"text":
}','[8,10,1704067202712,"emoji \ud83c\udf89, "],[9,11,1704067202815,"the end."]');
INSERT INTO "chunks" VALUES('018cc251ffd10003ccd555ee519b4c0f',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067203129,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc252010f000ffcde9ad4c929dc9a',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067203448,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc252024a000654da786c293a782b',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067203764,"emoji \ud83c\udf89, "],[4,5,1704067203863,"the end."]');
INSERT INTO "chunks" VALUES('018cc25203e70007c9d66570ce890b6a',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067204175,"emoji \ud83c\udf89, "],[4,5,1704067204274,"the end."]');
INSERT INTO "chunks" VALUES('018cc25205830004426b7b8887629dac',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067204592,"emoji \ud83c\udf89, "],[4,5,1704067204690,"the end."]');
INSERT INTO "chunks" VALUES('018cc252071e0002b297d99fe0bbc258',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067205003,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc25208c70008f86d49124c3d7922',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067205424,"emoji \ud83c\udf89, "],[4,5,1704067205522,"the end."]');
INSERT INTO "chunks" VALUES('018cc2520a6200076b8f50e6039c25ea',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067205835,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc2520b9800047dc92fcd4704e089',0,'abf91492ddc6
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067206145,"emoji \ud83c\udf89, "]');
CREATE TABLE clocks (
    boot TEXT PRIMARY KEY,
    uptime_ms INTEGER NOT NULL,
    wall_ms INTEGER NOT NULL,
    ahead_ms INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "clocks" VALUES('5bbcfdce-0c9a-4435-bf3f-d215d44c7f0d
monotonic           0         0
boottime            0         0
',1458100,1798747544441,0);
CREATE TABLE cut_tools (
    worker TEXT NOT NULL,
    turn TEXT NOT NULL,
    conversation BLOB NOT NULL,
    PRIMARY KEY (worker, turn)
) WITHOUT ROWID;
CREATE TABLE extras (
    turn TEXT NOT NULL,
    name TEXT NOT NULL,
    conversation BLOB NOT NULL,
    position INTEGER NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (turn, name)
);
CREATE TABLE hooks (name TEXT PRIMARY KEY);
INSERT INTO "hooks" VALUES('on_outcome');
CREATE TABLE journal (
    turn TEXT NOT NULL,
    step INTEGER NOT NULL,
    at_ms INTEGER NOT NULL,
    event TEXT NOT NULL,
    transitions TEXT NOT NULL,
    setup TEXT NOT NULL,
    note TEXT,
    PRIMARY KEY (turn, step)
) WITHOUT ROWID;
INSERT INTO "journal" VALUES('018cc251f6bb0002dab3a15db17216f8',1,1704067200699,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f6bb0002dab3a15db17216f8',2,1704067200708,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f6bb0002dab3a15db17216f8',3,1704067200708,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f6bb0002dab3a15db17216f8',6,1704067200907,'{"name":"finish","lease":1}','no_incident complete','abf91492ddc6','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc251f6bb0002dab3a15db17216f8',7,1704067200910,'{"name":"outcome_delivered","lease":1}','deliver_outcome','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f8590003dd546b40146b768d',1,1704067201113,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f8590003dd546b40146b768d',2,1704067201122,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f8590003dd546b40146b768d',3,1704067201122,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f8590003dd546b40146b768d',6,1704067201320,'{"name":"finish","lease":1}','no_incident complete','abf91492ddc6','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc251f8590003dd546b40146b768d',7,1704067201323,'{"name":"outcome_delivered","lease":1}','deliver_outcome','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f9fc000b826d1e59c50f440f',1,1704067201532,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f9fc000b826d1e59c50f440f',2,1704067201536,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f9fc000b826d1e59c50f440f',3,1704067201536,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f9fc000b826d1e59c50f440f',5,1704067201736,'{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc251f9fc000b826d1e59c50f440f-1-0\",\"id\":\"a\",\"name\":\"lookup\",\"arguments\":{\"order\":7}},{\"key\":\"018cc251f9fc000b826d1e59c50f440f-1-1\",\"id\":\"b\",\"name\":\"lookup\",\"arguments\":{\"order\":-1}}],\"reasoning\":[{\"text\":\"Look it up.\",\"metadata\":{\"signature\":\"abc\"}}]}","calls":[[true,false,0,""],[true,false,0,""]]}','act accept_call accept_call run run','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f9fc000b826d1e59c50f440f',6,1704067201743,'{"name":"tool_ok","lease":2,"text":"{\"total\":12.5}","batch":1}','keep_acting store_result','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f9fc000b826d1e59c50f440f',7,1704067201743,'{"name":"tool_error","lease":2,"text":"\"The tool failed with KeyError.\"","batch":1,"position":1}','next_step store_error','abf91492ddc6','{"error":"KeyError: -1"}');
INSERT INTO "journal" VALUES('018cc251f9fc000b826d1e59c50f440f',8,1704067201747,'{"name":"open","lease":3}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f9fc000b826d1e59c50f440f',10,1704067201747,'{"name":"finish","lease":3,"earlier_text":true}','no_incident complete','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251f9fc000b826d1e59c50f440f',11,1704067201751,'{"name":"outcome_delivered","lease":3}','deliver_outcome','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fbaf000ba0432e7846c88e1e',1,1704067201967,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fbaf000ba0432e7846c88e1e',2,1704067201973,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fbaf000ba0432e7846c88e1e',3,1704067201973,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fbaf000ba0432e7846c88e1e',5,1704067202174,'{"name":"permanent_error","lease":1}','fail','abf91492ddc6','{"error":"ValueError: no"}');
INSERT INTO "journal" VALUES('018cc251fbaf000ba0432e7846c88e1e',6,1704067202179,'{"name":"outcome_delivered","lease":1}','deliver_outcome','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fd4f000a7b5da8fe80222073',1,1704067202383,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fd4f000a7b5da8fe80222073',2,1704067202389,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fd4f000a7b5da8fe80222073',3,1704067202389,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fd4f000a7b5da8fe80222073',5,1704067202595,'{"name":"transient_error","lease":1}','plan_retry interrupt','abf91492ddc6','{"error":"Transient: busy"}');
INSERT INTO "journal" VALUES('018cc251fd4f000a7b5da8fe80222073',6,1704067202595,'{"name":"allow","lease":1,"delay_ms":6}','schedule back_off','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fd4f000a7b5da8fe80222073',7,1704067202603,'{"name":"wake"}','attempt resume_retry','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fd4f000a7b5da8fe80222073',8,1704067202608,'{"name":"open","lease":2}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fd4f000a7b5da8fe80222073',9,1704067202608,'{"name":"chunk","lease":2,"text":"Nul \u0000, "}','replace_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251fd4f000a7b5da8fe80222073',12,1704067202815,'{"name":"finish","lease":2}','resolve complete','abf91492ddc6','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc251fd4f000a7b5da8fe80222073',13,1704067202817,'{"name":"outcome_delivered","lease":2}','deliver_outcome','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251ffd10003ccd555ee519b4c0f',1,1704067203025,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251ffd10003ccd555ee519b4c0f',2,1704067203030,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251ffd10003ccd555ee519b4c0f',3,1704067203030,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251ffd10003ccd555ee519b4c0f',5,1704067203339,'{"name":"cancel"}','cancel','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc251ffd10003ccd555ee519b4c0f',6,1704067203348,'{"name":"outcome_delivered","lease":1}','deliver_outcome','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252010f000ffcde9ad4c929dc9a',1,1704067203343,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252010f000ffcde9ad4c929dc9a',2,1704067203348,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252010f000ffcde9ad4c929dc9a',3,1704067203348,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252010f000ffcde9ad4c929dc9a',5,1704067203658,'{"name":"supersede","by":"018cc252024a000654da786c293a782b","newer_message":true}','supersede','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252010f000ffcde9ad4c929dc9a',6,1704067203663,'{"name":"outcome_delivered","lease":1,"newer_message":true}','deliver_outcome','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252024a000654da786c293a782b',1,1704067203658,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252024a000654da786c293a782b',2,1704067203663,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252024a000654da786c293a782b',3,1704067203663,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252024a000654da786c293a782b',6,1704067203863,'{"name":"finish","lease":1}','no_incident complete','abf91492ddc6','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc252024a000654da786c293a782b',7,1704067203867,'{"name":"outcome_delivered","lease":1}','deliver_outcome','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25203e70007c9d66570ce890b6a',1,1704067204071,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25203e70007c9d66570ce890b6a',2,1704067204074,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25203e70007c9d66570ce890b6a',3,1704067204074,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25203e70007c9d66570ce890b6a',6,1704067204274,'{"name":"finish","lease":1}','no_incident complete','abf91492ddc6','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc25203e70007c9d66570ce890b6a',7,1704067204276,'{"name":"outcome_delivered","lease":1}','deliver_outcome','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25205830004426b7b8887629dac',1,1704067204483,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25205830004426b7b8887629dac',2,1704067204489,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25205830004426b7b8887629dac',3,1704067204489,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25205830004426b7b8887629dac',6,1704067204690,'{"name":"finish","lease":1}','no_incident complete','abf91492ddc6','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc25205830004426b7b8887629dac',7,1704067204693,'{"name":"outcome_delivered","lease":1}','deliver_outcome','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252071e0002b297d99fe0bbc258',1,1704067204894,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252071e0002b297d99fe0bbc258',2,1704067204901,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252071e0002b297d99fe0bbc258',3,1704067204901,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc252071e0002b297d99fe0bbc258',5,1704067205103,'{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc252071e0002b297d99fe0bbc258-1-0\",\"id\":\"a\",\"name\":\"refund\",\"digest\":\"c59017fc1d839c15a1f4d29a290edf3e\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,true,0,""]]}','ask ask_approval','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25208c70008f86d49124c3d7922',1,1704067205319,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25208c70008f86d49124c3d7922',2,1704067205323,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25208c70008f86d49124c3d7922',3,1704067205323,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc25208c70008f86d49124c3d7922',6,1704067205522,'{"name":"finish","lease":1}','no_incident complete','abf91492ddc6','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc2520a6200076b8f50e6039c25ea',1,1704067205730,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc2520a6200076b8f50e6039c25ea',2,1704067205735,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc2520a6200076b8f50e6039c25ea',3,1704067205735,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc2520b9800047dc92fcd4704e089',1,1704067206040,'{"name":"wake"}','start','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc2520b9800047dc92fcd4704e089',2,1704067206044,'{"name":"open","lease":1}','open_stream','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc2520b9800047dc92fcd4704e089',3,1704067206044,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','abf91492ddc6',NULL);
INSERT INTO "journal" VALUES('018cc2520b9800047dc92fcd4704e089',5,1704067206244,'{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc2520b9800047dc92fcd4704e089-1-0\",\"id\":\"a\",\"name\":\"charge\",\"digest\":\"c59017fc1d839c15a1f4d29a290edf3e\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,false,0,""]]}','act accept_call run','abf91492ddc6',NULL);
CREATE TABLE latest_turns (
    conversation BLOB PRIMARY KEY,
    position INTEGER NOT NULL,
    id TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "latest_turns" VALUES(X'63616E63656C6C6564',1,'018cc251ffd10003ccd555ee519b4c0f');
INSERT INTO "latest_turns" VALUES(X'63686174',3,'018cc251f8590003dd546b40146b768d');
INSERT INTO "latest_turns" VALUES(X'6661696C6564',1,'018cc251fbaf000ba0432e7846c88e1e');
INSERT INTO "latest_turns" VALUES(X'6B696C6C656420696E206120746F6F6C',2,'018cc2520d3e000667a79a7eb12046f2');
INSERT INTO "latest_turns" VALUES(X'6B696C6C656420696E207468652074657874',1,'018cc2520a6200076b8f50e6039c25ea');
INSERT INTO "latest_turns" VALUES(X'6F776564',1,'018cc25208c70008f86d49124c3d7922');
INSERT INTO "latest_turns" VALUES(X'7265636F7665726564',1,'018cc251fd4f000a7b5da8fe80222073');
INSERT INTO "latest_turns" VALUES(X'7265706C61636564',2,'018cc25205830004426b7b8887629dac');
INSERT INTO "latest_turns" VALUES(X'73757065727365646564',2,'018cc252024a000654da786c293a782b');
INSERT INTO "latest_turns" VALUES(X'746F6F6C73',1,'018cc251f9fc000b826d1e59c50f440f');
INSERT INTO "latest_turns" VALUES(X'77616974696E67',1,'018cc252071e0002b297d99fe0bbc258');
CREATE TABLE messages (turn TEXT PRIMARY KEY, text BLOB NOT NULL, context TEXT NOT NULL);
INSERT INTO "messages" VALUES('018cc251f508000591ea479ae253fb65',X'7072756E6564','null');
INSERT INTO "messages" VALUES('018cc251f6bb0002dab3a15db17216f8',X'636F6D706C65746564','{"user":"Zo\u00eb","tags":[1,null]}');
INSERT INTO "messages" VALUES('018cc251f8590003dd546b40146b768d',X'6F6464200020F09F8E89','null');
INSERT INTO "messages" VALUES('018cc251f9fc000b826d1e59c50f440f',X'746F6F6C73','null');
INSERT INTO "messages" VALUES('018cc251fbaf000ba0432e7846c88e1e',X'6661696C6564','null');
INSERT INTO "messages" VALUES('018cc251fd4f000a7b5da8fe80222073',X'7265636F7665726564','null');
INSERT INTO "messages" VALUES('018cc251ffd10003ccd555ee519b4c0f',X'63616E63656C6C6564','null');
INSERT INTO "messages" VALUES('018cc252010f000ffcde9ad4c929dc9a',X'73757065727365646564','null');
INSERT INTO "messages" VALUES('018cc252024a000654da786c293a782b',X'7375706572736564696E67','null');
INSERT INTO "messages" VALUES('018cc25203e70007c9d66570ce890b6a',X'7265706C61636564','null');
INSERT INTO "messages" VALUES('018cc25205830004426b7b8887629dac',X'7265706C6163696E67','null');
INSERT INTO "messages" VALUES('018cc252071e0002b297d99fe0bbc258',X'77616974696E67','null');
INSERT INTO "messages" VALUES('018cc25208c70008f86d49124c3d7922',X'6F776564','null');
INSERT INTO "messages" VALUES('018cc2520a6200076b8f50e6039c25ea',X'6B696C6C656420696E207468652074657874','null');
INSERT INTO "messages" VALUES('018cc2520b9800047dc92fcd4704e089',X'6B696C6C656420696E206120746F6F6C','null');
INSERT INTO "messages" VALUES('018cc2520d3e000667a79a7eb12046f2',X'717565756564','null');
CREATE TABLE "other_frames" (
    turn TEXT NOT NULL,
    seq INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text BLOB NOT NULL,
    keep INTEGER NOT NULL,
    status TEXT,
    reason TEXT,
    PRIMARY KEY (turn, seq)
) WITHOUT ROWID;
INSERT INTO "other_frames" VALUES('018cc251f6bb0002dab3a15db17216f8',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251f6bb0002dab3a15db17216f8',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f6bb0002dab3a15db17216f8',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc251f8590003dd546b40146b768d',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251f8590003dd546b40146b768d',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f8590003dd546b40146b768d',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc251f9fc000b826d1e59c50f440f',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251f9fc000b826d1e59c50f440f',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f9fc000b826d1e59c50f440f',4,'step',X'7B2263616C6C73223A205B7B226B6579223A202230313863633235316639666330303062383236643165353963353066343430662D312D30222C20226964223A202261222C20226E616D65223A20226C6F6F6B7570222C2022617267756D656E7473223A207B226F72646572223A20377D7D2C207B226B6579223A202230313863633235316639666330303062383236643165353963353066343430662D312D31222C20226964223A202262222C20226E616D65223A20226C6F6F6B7570222C2022617267756D656E7473223A207B226F72646572223A202D317D7D5D2C2022726561736F6E696E67223A205B7B2274657874223A20224C6F6F6B2069742075702E222C20226D65746164617461223A207B227369676E6174757265223A2022616263227D7D5D7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f9fc000b826d1e59c50f440f',5,'call',X'7B226B6579223A202230313863633235316639666330303062383236643165353963353066343430662D312D30222C2022737461747573223A2022726571756573746564222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f9fc000b826d1e59c50f440f',6,'call',X'7B226B6579223A202230313863633235316639666330303062383236643165353963353066343430662D312D31222C2022737461747573223A2022726571756573746564222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f9fc000b826d1e59c50f440f',7,'call',X'7B226B6579223A202230313863633235316639666330303062383236643165353963353066343430662D312D30222C2022737461747573223A202272756E6E696E67222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f9fc000b826d1e59c50f440f',8,'call',X'7B226B6579223A202230313863633235316639666330303062383236643165353963353066343430662D312D31222C2022737461747573223A202272756E6E696E67222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f9fc000b826d1e59c50f440f',9,'call',X'7B226B6579223A202230313863633235316639666330303062383236643165353963353066343430662D312D30222C2022737461747573223A20226F6B222C2022726561736F6E223A206E756C6C2C2022726573756C74223A207B22746F74616C223A2031322E357D7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f9fc000b826d1e59c50f440f',10,'call',X'7B226B6579223A202230313863633235316639666330303062383236643165353963353066343430662D312D31222C2022737461747573223A20226572726F72222C2022726561736F6E223A2022746F6F6C5F6572726F72222C2022726573756C74223A202254686520746F6F6C206661696C65642077697468204B65794572726F722E227D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f9fc000b826d1e59c50f440f',12,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc251fbaf000ba0432e7846c88e1e',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251fbaf000ba0432e7846c88e1e',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251fbaf000ba0432e7846c88e1e',4,'end',X'',0,'failed','model_error');
INSERT INTO "other_frames" VALUES('018cc251fd4f000a7b5da8fe80222073',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251fd4f000a7b5da8fe80222073',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251fd4f000a7b5da8fe80222073',4,'status',X'',0,'recovering',NULL);
INSERT INTO "other_frames" VALUES('018cc251fd4f000a7b5da8fe80222073',5,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251fd4f000a7b5da8fe80222073',6,'reset',X'',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251fd4f000a7b5da8fe80222073',7,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251fd4f000a7b5da8fe80222073',10,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc251ffd10003ccd555ee519b4c0f',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251ffd10003ccd555ee519b4c0f',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251ffd10003ccd555ee519b4c0f',4,'end',X'',0,'cancelled','user_cancelled');
INSERT INTO "other_frames" VALUES('018cc252010f000ffcde9ad4c929dc9a',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc252010f000ffcde9ad4c929dc9a',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc252010f000ffcde9ad4c929dc9a',4,'end',X'',0,'superseded','conversation_changed');
INSERT INTO "other_frames" VALUES('018cc252024a000654da786c293a782b',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc252024a000654da786c293a782b',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc252024a000654da786c293a782b',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc25203e70007c9d66570ce890b6a',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc25203e70007c9d66570ce890b6a',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc25203e70007c9d66570ce890b6a',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc25205830004426b7b8887629dac',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc25205830004426b7b8887629dac',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc25205830004426b7b8887629dac',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc252071e0002b297d99fe0bbc258',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc252071e0002b297d99fe0bbc258',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc252071e0002b297d99fe0bbc258',4,'step',X'7B2263616C6C73223A205B7B226B6579223A202230313863633235323037316530303032623239376439396665306262633235382D312D30222C20226964223A202261222C20226E616D65223A2022726566756E64222C2022646967657374223A20226335393031376663316438333963313561316634643239613239306564663365222C2022617267756D656E7473223A207B226F72646572223A20377D7D5D2C2022726561736F6E696E67223A205B5D7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc252071e0002b297d99fe0bbc258',5,'call',X'7B226B6579223A202230313863633235323037316530303032623239376439396665306262633235382D312D30222C2022737461747573223A20226177616974696E675F617070726F76616C222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc252071e0002b297d99fe0bbc258',6,'status',X'',0,'waiting',NULL);
INSERT INTO "other_frames" VALUES('018cc25208c70008f86d49124c3d7922',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc25208c70008f86d49124c3d7922',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc25208c70008f86d49124c3d7922',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc2520a6200076b8f50e6039c25ea',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc2520a6200076b8f50e6039c25ea',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc2520b9800047dc92fcd4704e089',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc2520b9800047dc92fcd4704e089',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc2520b9800047dc92fcd4704e089',4,'step',X'7B2263616C6C73223A205B7B226B6579223A202230313863633235323062393830303034376463393266636434373034653038392D312D30222C20226964223A202261222C20226E616D65223A2022636861726765222C2022646967657374223A20226335393031376663316438333963313561316634643239613239306564663365222C2022617267756D656E7473223A207B226F72646572223A20377D7D5D2C2022726561736F6E696E67223A205B5D7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc2520b9800047dc92fcd4704e089',5,'call',X'7B226B6579223A202230313863633235323062393830303034376463393266636434373034653038392D312D30222C2022737461747573223A2022726571756573746564222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc2520b9800047dc92fcd4704e089',6,'call',X'7B226B6579223A202230313863633235323062393830303034376463393266636434373034653038392D312D30222C2022737461747573223A202272756E6E696E67222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
CREATE TABLE places (place TEXT NOT NULL, turn TEXT NOT NULL, PRIMARY KEY (place, turn)) WITHOUT ROWID;
CREATE TABLE setups (
    id TEXT PRIMARY KEY,
    design TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    policy TEXT NOT NULL
);
INSERT INTO "setups" VALUES('abf91492ddc6','default','b9d396a243cc-3d96d06635f9','{"max_attempts":10,"max_recoveries":50,"no_progress_timeout_ms":300000,"max_recovery_work":1000,"max_oom_retries":3,"max_free_restarts":20,"debounce_ms":0,"stall_timeout_ms":120000,"retry_delay_ms":10,"lease_ms":15000,"max_steps":25,"continue_partial":false,"max_hold_ms":0}');
CREATE TABLE tombstones (
    conversation BLOB NOT NULL,
    key BLOB NOT NULL,
    expires_at_ms INTEGER NOT NULL,
    PRIMARY KEY (conversation, key)
) WITHOUT ROWID;
CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    conversation BLOB NOT NULL,
    position INTEGER NOT NULL,
    key BLOB,
    record TEXT NOT NULL,
    running INTEGER NOT NULL,
    ended_at_ms INTEGER,
    lane TEXT,
    due_at_ms INTEGER NOT NULL,
    owner TEXT,
    last_write INTEGER NOT NULL,
    blocked INTEGER NOT NULL,
    followed INTEGER NOT NULL,
    replaced INTEGER NOT NULL,
    pruned INTEGER NOT NULL,
    steps INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    cause TEXT NOT NULL,
    retry_after_ms INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    reply BLOB,
    transcript TEXT
, state TEXT NOT NULL DEFAULT '', status TEXT NOT NULL DEFAULT '', reason TEXT NOT NULL DEFAULT '', started INTEGER NOT NULL DEFAULT 0, owes_outcome INTEGER NOT NULL DEFAULT 0, in_doubt INTEGER NOT NULL DEFAULT 0, message_size INTEGER NOT NULL DEFAULT 0, file_bytes INTEGER NOT NULL DEFAULT 0, server INTEGER NOT NULL DEFAULT 0, deleted INTEGER NOT NULL DEFAULT 0);
INSERT INTO "turns" VALUES('018cc251f508000591ea479ae253fb65',X'63686174',1,X'7072756E6564','{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200264,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067200484,NULL,1704067200264,NULL,6,0,0,0,1,7,5,777854729,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL,'completed','completed','',1,0,0,6,0,0,0);
INSERT INTO "turns" VALUES('018cc251f6bb0002dab3a15db17216f8',X'63686174',2,X'636F6D706C65746564','{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200699,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067200907,NULL,1704067200699,NULL,14,0,0,0,0,7,5,1195175608,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL,'completed','completed','',1,0,0,9,0,0,0);
INSERT INTO "turns" VALUES('018cc251f8590003dd546b40146b768d',X'63686174',3,X'6F6464200020F09F8E89','{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067201113,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067201320,NULL,1704067201113,NULL,21,0,0,0,0,7,5,1485227189,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL,'completed','completed','',1,0,0,7,0,0,0);
INSERT INTO "turns" VALUES('018cc251f9fc000b826d1e59c50f440f',X'746F6F6C73',1,X'746F6F6C73','{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067201532,"leased":false,"lease":3,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":2,"started_at_ms":0,"batches":1,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067201747,NULL,1704067201532,NULL,30,0,0,0,0,11,12,441437666,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20446F6E652E','[{"calls":[{"key":"018cc251f9fc000b826d1e59c50f440f-1-0","id":"a","name":"lookup","arguments":{"order":7},"status":"ok","reason":null,"result":{"total":12.5}},{"key":"018cc251f9fc000b826d1e59c50f440f-1-1","id":"b","name":"lookup","arguments":{"order":-1},"status":"error","reason":"tool_error","result":"The tool failed with KeyError."}],"reasoning":[{"text":"Look it up.","metadata":{"signature":"abc"}}],"text":"Nul \u0000, emoji \ud83c\udf89, "}]','completed','completed','',1,0,0,5,0,0,0);
INSERT INTO "turns" VALUES('018cc251fbaf000ba0432e7846c88e1e',X'6661696C6564',1,X'6661696C6564','{"version":2,"state":"failed","incident":"none","reason":"model_error","superseded_by":"","accepted_at_ms":1704067201967,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067202174,NULL,1704067201967,NULL,36,0,0,0,0,6,4,2112880490,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20',NULL,'failed','failed','model_error',1,0,0,6,0,0,0);
INSERT INTO "turns" VALUES('018cc251fd4f000a7b5da8fe80222073',X'7265636F7665726564',1,X'7265636F7665726564','{"version":2,"state":"completed","incident":"completed","reason":"","superseded_by":"","accepted_at_ms":1704067202383,"leased":false,"lease":2,"duty":"none","due_at_ms":0,"kind":"retry","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":1,"recoveries":1,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":6,"first_seen_at_ms":1704067202595,"last_attempt_at_ms":1704067202595}',0,1704067202815,NULL,1704067202383,NULL,48,0,0,0,0,13,10,3954040465,'transient_error',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL,'completed','completed','',1,0,0,9,0,0,0);
INSERT INTO "turns" VALUES('018cc251ffd10003ccd555ee519b4c0f',X'63616E63656C6C6564',1,X'63616E63656C6C6564','{"version":2,"state":"cancelled","incident":"none","reason":"user_cancelled","superseded_by":"","accepted_at_ms":1704067203025,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067203339,NULL,1704067203025,NULL,55,0,0,0,0,6,4,663640720,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20',NULL,'cancelled','cancelled','user_cancelled',1,0,0,9,0,0,0);
INSERT INTO "turns" VALUES('018cc252010f000ffcde9ad4c929dc9a',X'73757065727365646564',1,X'73757065727365646564','{"version":2,"state":"superseded","incident":"none","reason":"conversation_changed","superseded_by":"018cc252024a000654da786c293a782b","accepted_at_ms":1704067203343,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067203658,NULL,1704067203343,NULL,61,0,1,0,0,6,4,4236542991,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20',NULL,'superseded','superseded','conversation_changed',1,0,0,10,0,0,0);
INSERT INTO "turns" VALUES('018cc252024a000654da786c293a782b',X'73757065727365646564',2,X'7375706572736564696E67','{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067203658,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067203863,NULL,1704067203658,NULL,66,0,0,0,0,7,5,2399012419,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL,'completed','completed','',1,0,0,11,0,0,0);
INSERT INTO "turns" VALUES('018cc25203e70007c9d66570ce890b6a',X'7265706C61636564',1,X'7265706C61636564','{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204071,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067204274,NULL,1704067204071,NULL,72,0,1,1,0,7,5,1461541008,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL,'completed','completed','',1,0,0,8,0,0,0);
INSERT INTO "turns" VALUES('018cc25205830004426b7b8887629dac',X'7265706C61636564',2,X'7265706C6163696E67','{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204483,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067204690,NULL,1704067204483,NULL,79,0,0,0,0,7,5,286617920,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL,'completed','completed','',1,0,0,9,0,0,0);
INSERT INTO "turns" VALUES('018cc252071e0002b297d99fe0bbc258',X'77616974696E67',1,X'77616974696E67','{"version":2,"state":"waiting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204894,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"has_parts":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":1,"calls":[[false,true,"awaiting_approval","",0,""]],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,NULL,NULL,1704067204894,NULL,84,0,0,0,0,5,6,178532814,'',0,0,0,NULL,NULL,'waiting','waiting','',1,0,0,7,0,0,0);
INSERT INTO "turns" VALUES('018cc25208c70008f86d49124c3d7922',X'6F776564',1,X'6F776564','{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205319,"leased":false,"lease":1,"duty":"announce","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067205522,NULL,1704067205319,'e034ef16a76f12d1',92,0,0,0,0,6,5,288747627,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL,'completed','completed','',1,1,0,4,0,0,0);
INSERT INTO "turns" VALUES('018cc2520a6200076b8f50e6039c25ea',X'6B696C6C656420696E207468652074657874',1,X'6B696C6C656420696E207468652074657874','{"version":2,"state":"streaming","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205730,"leased":true,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":1704067205730,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',1,NULL,NULL,1704067205730,'e034ef16a76f12d1',96,0,0,0,0,4,3,4021471612,'',0,0,0,NULL,NULL,'streaming','running','',1,0,0,18,0,0,0);
INSERT INTO "turns" VALUES('018cc2520b9800047dc92fcd4704e089',X'6B696C6C656420696E206120746F6F6C',1,X'6B696C6C656420696E206120746F6F6C','{"version":2,"state":"acting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067206040,"leased":true,"lease":2,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"has_parts":false,"added_text":false,"progress":0,"started_at_ms":1704067206244,"batches":1,"calls":[[false,false,"running","",0,""]],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',1,NULL,NULL,1704067206040,'e034ef16a76f12d1',102,0,1,0,0,5,6,336344849,'',0,0,0,NULL,NULL,'acting','running','',1,0,0,16,0,0,0);
INSERT INTO "turns" VALUES('018cc2520d3e000667a79a7eb12046f2',X'6B696C6C656420696E206120746F6F6C',2,X'717565756564','{"version":2,"state":"queued","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067206462,"leased":false,"lease":0,"duty":"start","due_at_ms":0,"kind":"first","has_text":false,"has_parts":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,NULL,NULL,1704067206462,NULL,0,1,0,0,0,0,0,1865209378,'',0,0,0,NULL,NULL,'queued','queued','',0,0,0,6,0,0,0);
CREATE TABLE workers (id TEXT PRIMARY KEY, expires_at_ms INTEGER NOT NULL);
INSERT INTO "workers" VALUES('e034ef16a76f12d1',1704067219038);
CREATE UNIQUE INDEX turns_in_order ON turns (conversation, position);
CREATE UNIQUE INDEX one_turn_for_a_key ON turns (conversation, key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX one_running_turn ON turns (conversation) WHERE running;
CREATE INDEX unended_turns ON turns (conversation, position) WHERE ended_at_ms IS NULL;
CREATE INDEX due_turns ON turns (lane, due_at_ms) WHERE lane IS NOT NULL;
CREATE INDEX owned_turns ON turns (owner) WHERE owner IS NOT NULL;
CREATE INDEX prunable_turns ON turns (ended_at_ms) WHERE ended_at_ms IS NOT NULL AND NOT pruned;
CREATE INDEX extras_in_order ON extras (conversation, name, position);
CREATE TRIGGER delete_extras AFTER DELETE ON turns BEGIN
    DELETE FROM extras WHERE turn = old.id;
END;
CREATE INDEX latest_by_id ON latest_turns (id);
CREATE INDEX latest_in_period_5 ON latest_turns (substr(id, 1, 5), conversation);
CREATE INDEX latest_in_period_7 ON latest_turns (substr(id, 1, 7), conversation);
CREATE INDEX latest_in_period_9 ON latest_turns (substr(id, 1, 9), conversation);
CREATE TRIGGER note_latest AFTER INSERT ON turns BEGIN
    INSERT INTO latest_turns VALUES (new.conversation, new.position, new.id)
    ON CONFLICT (conversation) DO UPDATE SET position = excluded.position, id = excluded.id
    WHERE position < excluded.position;
END;
CREATE TRIGGER delete_latest AFTER DELETE ON turns BEGIN
    DELETE FROM latest_turns WHERE conversation = old.conversation AND id = old.id;
END;
CREATE INDEX places_by_turn ON places (turn);
CREATE INDEX turns_by_status ON turns (status, id);
CREATE INDEX turns_in_doubt ON turns (id) WHERE in_doubt;
CREATE INDEX endings_in_period_5 ON turns (status, substr(id, 1, 5), conversation)
WHERE ended_at_ms IS NOT NULL;
CREATE INDEX endings_in_period_7 ON turns (status, substr(id, 1, 7), conversation)
WHERE ended_at_ms IS NOT NULL;
CREATE INDEX endings_in_period_9 ON turns (status, substr(id, 1, 9), conversation)
WHERE ended_at_ms IS NOT NULL;
CREATE INDEX owed_outcomes ON turns (conversation, position) WHERE owes_outcome;
CREATE INDEX deleted_turns ON turns (conversation) WHERE deleted;
CREATE VIEW frames AS
SELECT turns.id AS turn, coalesce(other.seq, json_extract(chunk.value, '$[0]')) AS seq,
       coalesce(kind, 'text') AS kind,
       coalesce(text, CAST(json_extract(chunk.value, '$[3]') AS BLOB)) AS text,
       coalesce(keep, 0) AS keep, other.status, other.reason
FROM turns CROSS JOIN json_each('[false, true]') AS packed
LEFT JOIN other_frames AS other ON NOT packed.value AND other.turn = turns.id
LEFT JOIN chunks ON packed.value AND chunks.turn = turns.id
LEFT JOIN json_each('[' || chunks.steps || ']') AS chunk
WHERE coalesce(other.turn, chunks.turn) IS NOT NULL;
CREATE INDEX tombstones_by_age ON tombstones (expires_at_ms);
COMMIT;
