PRAGMA application_id = 1416983150;
PRAGMA user_version = 3;
PRAGMA journal_mode = wal;
BEGIN TRANSACTION;
CREATE TABLE chunks (
    turn TEXT NOT NULL,
    part INTEGER NOT NULL,  -- seq / 16
    shared TEXT NOT NULL,  -- the setup, the transitions, and the event before and after its text
    steps TEXT NOT NULL,  -- JSON arrays, joined by commas: [seq, step, at_ms, text]
    PRIMARY KEY (turn, part, shared)
);
INSERT INTO "chunks" VALUES('018cc251f5e60002426f05a2457e541e',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067200591,"emoji \ud83c\udf89, "],[4,5,1704067200690,"the end."]');
INSERT INTO "chunks" VALUES('018cc251f77e000be331f1dceb798c38',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067200999,"emoji \ud83c\udf89, "],[4,5,1704067201098,"the end."]');
INSERT INTO "chunks" VALUES('018cc251f918000115a16755042c18f2',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067201409,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc251f918000115a16755042c18f2',0,'199e9bdcba30
add_text
{"name":"chunk","lease":3,"text":
}','[11,9,1704067201514,"Done."]');
INSERT INTO "chunks" VALUES('018cc251fac700083473f5efa966aedc',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067201839,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc251fc5f000bfc7d405106061eb4',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067202247,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc251fc5f000bfc7d405106061eb4',0,'199e9bdcba30
add_text
{"name":"chunk","lease":2,"text":
}','[8,10,1704067202461,"emoji \ud83c\udf89, "],[9,11,1704067202559,"the end."]');
INSERT INTO "chunks" VALUES('018cc251fed80008b5834b28afd32f8f',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067202881,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc25200110002f89f1bc996685a3b',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067203194,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc25201480004abf7acf379d27aa0',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067203507,"emoji \ud83c\udf89, "],[4,5,1704067203606,"the end."]');
INSERT INTO "chunks" VALUES('018cc25202e2000aef887d708dac1fb7',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067203915,"emoji \ud83c\udf89, "],[4,5,1704067204014,"the end."]');
INSERT INTO "chunks" VALUES('018cc252047a000a1034ab118b2fd243',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067204323,"emoji \ud83c\udf89, "],[4,5,1704067204422,"the end."]');
INSERT INTO "chunks" VALUES('018cc2520627000823b66d1125c52fbd',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067204753,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc25207cf000937c3b533f3e7d4d8',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067205176,"emoji \ud83c\udf89, "],[4,5,1704067205276,"the end."]');
INSERT INTO "chunks" VALUES('018cc252097c0005549b725ce60086d0',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067205604,"emoji \ud83c\udf89, "]');
INSERT INTO "chunks" VALUES('018cc2520ad4000c2cdfee5fab42c035',0,'199e9bdcba30
add_text
{"name":"chunk","lease":1,"text":
}','[3,4,1704067205953,"emoji \ud83c\udf89, "]');
CREATE TABLE clocks (
    boot TEXT PRIMARY KEY,
    uptime_ms INTEGER NOT NULL,
    wall_ms INTEGER NOT NULL,
    ahead_ms INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "clocks" VALUES('103efd6c-cec9-4fdb-a008-2611eb34229f
monotonic           0         0
boottime            0         0
',941876,1798718896494,0);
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
INSERT INTO "hooks" VALUES('tenants');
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
INSERT INTO "journal" VALUES('018cc251f5e60002426f05a2457e541e',1,1704067200486,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f5e60002426f05a2457e541e',2,1704067200491,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f5e60002426f05a2457e541e',3,1704067200491,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f5e60002426f05a2457e541e',6,1704067200690,'{"name":"finish","lease":1}','no_incident complete','199e9bdcba30','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc251f5e60002426f05a2457e541e',7,1704067200692,'{"name":"outcome_delivered","lease":1}','deliver_outcome','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f77e000be331f1dceb798c38',1,1704067200894,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f77e000be331f1dceb798c38',2,1704067200899,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f77e000be331f1dceb798c38',3,1704067200899,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f77e000be331f1dceb798c38',6,1704067201098,'{"name":"finish","lease":1}','no_incident complete','199e9bdcba30','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc251f77e000be331f1dceb798c38',7,1704067201099,'{"name":"outcome_delivered","lease":1}','deliver_outcome','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f918000115a16755042c18f2',1,1704067201304,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f918000115a16755042c18f2',2,1704067201307,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f918000115a16755042c18f2',3,1704067201307,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f918000115a16755042c18f2',5,1704067201508,'{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc251f918000115a16755042c18f2-1-0\",\"id\":\"a\",\"name\":\"lookup\",\"arguments\":{\"order\":7}},{\"key\":\"018cc251f918000115a16755042c18f2-1-1\",\"id\":\"b\",\"name\":\"lookup\",\"arguments\":{\"order\":-1}}],\"reasoning\":[{\"text\":\"Look it up.\",\"metadata\":{\"signature\":\"abc\"}}]}","calls":[[true,false],[true,false]]}','act accept_call accept_call run run','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f918000115a16755042c18f2',6,1704067201512,'{"name":"tool_ok","lease":2,"text":"{\"total\":12.5}","batch":1}','keep_acting store_result','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f918000115a16755042c18f2',7,1704067201512,'{"name":"tool_error","lease":2,"text":"\"KeyError: -1\"","batch":1,"position":1}','next_step store_error','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f918000115a16755042c18f2',8,1704067201514,'{"name":"open","lease":3}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f918000115a16755042c18f2',10,1704067201514,'{"name":"finish","lease":3,"earlier_text":true}','no_incident complete','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251f918000115a16755042c18f2',11,1704067201516,'{"name":"outcome_delivered","lease":3}','deliver_outcome','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fac700083473f5efa966aedc',1,1704067201735,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fac700083473f5efa966aedc',2,1704067201738,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fac700083473f5efa966aedc',3,1704067201738,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fac700083473f5efa966aedc',5,1704067201938,'{"name":"permanent_error","lease":1}','fail','199e9bdcba30','{"error":"ValueError: no"}');
INSERT INTO "journal" VALUES('018cc251fac700083473f5efa966aedc',6,1704067201940,'{"name":"outcome_delivered","lease":1}','deliver_outcome','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fc5f000bfc7d405106061eb4',1,1704067202143,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fc5f000bfc7d405106061eb4',2,1704067202146,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fc5f000bfc7d405106061eb4',3,1704067202146,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fc5f000bfc7d405106061eb4',5,1704067202346,'{"name":"transient_error","lease":1}','plan_retry interrupt','199e9bdcba30','{"error":"Transient: busy"}');
INSERT INTO "journal" VALUES('018cc251fc5f000bfc7d405106061eb4',6,1704067202346,'{"name":"allow","lease":1,"delay_ms":8}','schedule back_off','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fc5f000bfc7d405106061eb4',7,1704067202356,'{"name":"wake"}','attempt resume_retry','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fc5f000bfc7d405106061eb4',8,1704067202359,'{"name":"open","lease":2}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fc5f000bfc7d405106061eb4',9,1704067202359,'{"name":"chunk","lease":2,"text":"Nul \u0000, "}','replace_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fc5f000bfc7d405106061eb4',12,1704067202559,'{"name":"finish","lease":2}','resolve complete','199e9bdcba30','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc251fc5f000bfc7d405106061eb4',13,1704067202560,'{"name":"outcome_delivered","lease":2}','deliver_outcome','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fed80008b5834b28afd32f8f',1,1704067202776,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fed80008b5834b28afd32f8f',2,1704067202780,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fed80008b5834b28afd32f8f',3,1704067202780,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fed80008b5834b28afd32f8f',5,1704067203087,'{"name":"cancel"}','cancel','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc251fed80008b5834b28afd32f8f',6,1704067203090,'{"name":"outcome_delivered","lease":1}','deliver_outcome','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25200110002f89f1bc996685a3b',1,1704067203089,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25200110002f89f1bc996685a3b',2,1704067203092,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25200110002f89f1bc996685a3b',3,1704067203092,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25200110002f89f1bc996685a3b',5,1704067203400,'{"name":"supersede","by":"018cc25201480004abf7acf379d27aa0","newer_message":true}','supersede','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25200110002f89f1bc996685a3b',6,1704067203404,'{"name":"outcome_delivered","lease":1,"newer_message":true}','deliver_outcome','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25201480004abf7acf379d27aa0',1,1704067203400,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25201480004abf7acf379d27aa0',2,1704067203406,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25201480004abf7acf379d27aa0',3,1704067203406,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25201480004abf7acf379d27aa0',6,1704067203606,'{"name":"finish","lease":1}','no_incident complete','199e9bdcba30','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc25201480004abf7acf379d27aa0',7,1704067203608,'{"name":"outcome_delivered","lease":1}','deliver_outcome','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25202e2000aef887d708dac1fb7',1,1704067203810,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25202e2000aef887d708dac1fb7',2,1704067203814,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25202e2000aef887d708dac1fb7',3,1704067203814,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25202e2000aef887d708dac1fb7',6,1704067204014,'{"name":"finish","lease":1}','no_incident complete','199e9bdcba30','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc25202e2000aef887d708dac1fb7',7,1704067204017,'{"name":"outcome_delivered","lease":1}','deliver_outcome','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc252047a000a1034ab118b2fd243',1,1704067204218,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc252047a000a1034ab118b2fd243',2,1704067204222,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc252047a000a1034ab118b2fd243',3,1704067204222,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc252047a000a1034ab118b2fd243',6,1704067204422,'{"name":"finish","lease":1}','no_incident complete','199e9bdcba30','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc252047a000a1034ab118b2fd243',7,1704067204426,'{"name":"outcome_delivered","lease":1}','deliver_outcome','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc2520627000823b66d1125c52fbd',1,1704067204647,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc2520627000823b66d1125c52fbd',2,1704067204653,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc2520627000823b66d1125c52fbd',3,1704067204653,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc2520627000823b66d1125c52fbd',5,1704067204851,'{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc2520627000823b66d1125c52fbd-1-0\",\"id\":\"a\",\"name\":\"refund\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,true]]}','ask ask_approval','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25207cf000937c3b533f3e7d4d8',1,1704067205071,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25207cf000937c3b533f3e7d4d8',2,1704067205074,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25207cf000937c3b533f3e7d4d8',3,1704067205074,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc25207cf000937c3b533f3e7d4d8',6,1704067205276,'{"name":"finish","lease":1}','no_incident complete','199e9bdcba30','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc252097c0005549b725ce60086d0',1,1704067205500,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc252097c0005549b725ce60086d0',2,1704067205503,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc252097c0005549b725ce60086d0',3,1704067205503,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc2520ad4000c2cdfee5fab42c035',1,1704067205844,'{"name":"wake"}','start','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc2520ad4000c2cdfee5fab42c035',2,1704067205853,'{"name":"open","lease":1}','open_stream','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc2520ad4000c2cdfee5fab42c035',3,1704067205853,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','199e9bdcba30',NULL);
INSERT INTO "journal" VALUES('018cc2520ad4000c2cdfee5fab42c035',5,1704067206052,'{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc2520ad4000c2cdfee5fab42c035-1-0\",\"id\":\"a\",\"name\":\"charge\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,false]]}','act accept_call run','199e9bdcba30',NULL);
CREATE TABLE latest_turns (
    conversation BLOB PRIMARY KEY,
    position INTEGER NOT NULL,
    id TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "latest_turns" VALUES(X'63616E63656C6C6564',1,'018cc251fed80008b5834b28afd32f8f');
INSERT INTO "latest_turns" VALUES(X'63686174',3,'018cc251f77e000be331f1dceb798c38');
INSERT INTO "latest_turns" VALUES(X'6661696C6564',1,'018cc251fac700083473f5efa966aedc');
INSERT INTO "latest_turns" VALUES(X'6B696C6C656420696E206120746F6F6C',2,'018cc2520c7d0004762f5b1d6102217d');
INSERT INTO "latest_turns" VALUES(X'6B696C6C656420696E207468652074657874',1,'018cc252097c0005549b725ce60086d0');
INSERT INTO "latest_turns" VALUES(X'6F776564',1,'018cc25207cf000937c3b533f3e7d4d8');
INSERT INTO "latest_turns" VALUES(X'7265636F7665726564',1,'018cc251fc5f000bfc7d405106061eb4');
INSERT INTO "latest_turns" VALUES(X'7265706C61636564',2,'018cc252047a000a1034ab118b2fd243');
INSERT INTO "latest_turns" VALUES(X'73757065727365646564',2,'018cc25201480004abf7acf379d27aa0');
INSERT INTO "latest_turns" VALUES(X'746F6F6C73',1,'018cc251f918000115a16755042c18f2');
INSERT INTO "latest_turns" VALUES(X'77616974696E67',1,'018cc2520627000823b66d1125c52fbd');
CREATE TABLE messages (turn TEXT PRIMARY KEY, text BLOB NOT NULL, context TEXT NOT NULL);
INSERT INTO "messages" VALUES('018cc251f44b000654b375d4fbe98b99',X'7072756E6564','null');
INSERT INTO "messages" VALUES('018cc251f5e60002426f05a2457e541e',X'636F6D706C65746564','{"user":"Zo\u00eb","tags":[1,null]}');
INSERT INTO "messages" VALUES('018cc251f77e000be331f1dceb798c38',X'6F6464200020F09F8E89','null');
INSERT INTO "messages" VALUES('018cc251f918000115a16755042c18f2',X'746F6F6C73','null');
INSERT INTO "messages" VALUES('018cc251fac700083473f5efa966aedc',X'6661696C6564','null');
INSERT INTO "messages" VALUES('018cc251fc5f000bfc7d405106061eb4',X'7265636F7665726564','null');
INSERT INTO "messages" VALUES('018cc251fed80008b5834b28afd32f8f',X'63616E63656C6C6564','null');
INSERT INTO "messages" VALUES('018cc25200110002f89f1bc996685a3b',X'73757065727365646564','null');
INSERT INTO "messages" VALUES('018cc25201480004abf7acf379d27aa0',X'7375706572736564696E67','null');
INSERT INTO "messages" VALUES('018cc25202e2000aef887d708dac1fb7',X'7265706C61636564','null');
INSERT INTO "messages" VALUES('018cc252047a000a1034ab118b2fd243',X'7265706C6163696E67','null');
INSERT INTO "messages" VALUES('018cc2520627000823b66d1125c52fbd',X'77616974696E67','null');
INSERT INTO "messages" VALUES('018cc25207cf000937c3b533f3e7d4d8',X'6F776564','null');
INSERT INTO "messages" VALUES('018cc252097c0005549b725ce60086d0',X'6B696C6C656420696E207468652074657874','null');
INSERT INTO "messages" VALUES('018cc2520ad4000c2cdfee5fab42c035',X'6B696C6C656420696E206120746F6F6C','null');
INSERT INTO "messages" VALUES('018cc2520c7d0004762f5b1d6102217d',X'717565756564','null');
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
INSERT INTO "other_frames" VALUES('018cc251f5e60002426f05a2457e541e',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251f5e60002426f05a2457e541e',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f5e60002426f05a2457e541e',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc251f77e000be331f1dceb798c38',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251f77e000be331f1dceb798c38',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f77e000be331f1dceb798c38',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc251f918000115a16755042c18f2',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251f918000115a16755042c18f2',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f918000115a16755042c18f2',4,'step',X'7B2263616C6C73223A205B7B226B6579223A202230313863633235316639313830303031313561313637353530343263313866322D312D30222C20226964223A202261222C20226E616D65223A20226C6F6F6B7570222C2022617267756D656E7473223A207B226F72646572223A20377D7D2C207B226B6579223A202230313863633235316639313830303031313561313637353530343263313866322D312D31222C20226964223A202262222C20226E616D65223A20226C6F6F6B7570222C2022617267756D656E7473223A207B226F72646572223A202D317D7D5D2C2022726561736F6E696E67223A205B7B2274657874223A20224C6F6F6B2069742075702E222C20226D65746164617461223A207B227369676E6174757265223A2022616263227D7D5D7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f918000115a16755042c18f2',5,'call',X'7B226B6579223A202230313863633235316639313830303031313561313637353530343263313866322D312D30222C2022737461747573223A2022726571756573746564222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f918000115a16755042c18f2',6,'call',X'7B226B6579223A202230313863633235316639313830303031313561313637353530343263313866322D312D31222C2022737461747573223A2022726571756573746564222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f918000115a16755042c18f2',7,'call',X'7B226B6579223A202230313863633235316639313830303031313561313637353530343263313866322D312D30222C2022737461747573223A202272756E6E696E67222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f918000115a16755042c18f2',8,'call',X'7B226B6579223A202230313863633235316639313830303031313561313637353530343263313866322D312D31222C2022737461747573223A202272756E6E696E67222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f918000115a16755042c18f2',9,'call',X'7B226B6579223A202230313863633235316639313830303031313561313637353530343263313866322D312D30222C2022737461747573223A20226F6B222C2022726561736F6E223A206E756C6C2C2022726573756C74223A207B22746F74616C223A2031322E357D7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f918000115a16755042c18f2',10,'call',X'7B226B6579223A202230313863633235316639313830303031313561313637353530343263313866322D312D31222C2022737461747573223A20226572726F72222C2022726561736F6E223A2022746F6F6C5F6572726F72222C2022726573756C74223A20224B65794572726F723A202D31227D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251f918000115a16755042c18f2',12,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc251fac700083473f5efa966aedc',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251fac700083473f5efa966aedc',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251fac700083473f5efa966aedc',4,'end',X'',0,'failed','model_error');
INSERT INTO "other_frames" VALUES('018cc251fc5f000bfc7d405106061eb4',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251fc5f000bfc7d405106061eb4',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251fc5f000bfc7d405106061eb4',4,'status',X'',0,'recovering',NULL);
INSERT INTO "other_frames" VALUES('018cc251fc5f000bfc7d405106061eb4',5,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251fc5f000bfc7d405106061eb4',6,'reset',X'',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251fc5f000bfc7d405106061eb4',7,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251fc5f000bfc7d405106061eb4',10,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc251fed80008b5834b28afd32f8f',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc251fed80008b5834b28afd32f8f',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc251fed80008b5834b28afd32f8f',4,'end',X'',0,'cancelled','user_cancelled');
INSERT INTO "other_frames" VALUES('018cc25200110002f89f1bc996685a3b',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc25200110002f89f1bc996685a3b',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc25200110002f89f1bc996685a3b',4,'end',X'',0,'superseded','conversation_changed');
INSERT INTO "other_frames" VALUES('018cc25201480004abf7acf379d27aa0',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc25201480004abf7acf379d27aa0',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc25201480004abf7acf379d27aa0',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc25202e2000aef887d708dac1fb7',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc25202e2000aef887d708dac1fb7',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc25202e2000aef887d708dac1fb7',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc252047a000a1034ab118b2fd243',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc252047a000a1034ab118b2fd243',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc252047a000a1034ab118b2fd243',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc2520627000823b66d1125c52fbd',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc2520627000823b66d1125c52fbd',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc2520627000823b66d1125c52fbd',4,'step',X'7B2263616C6C73223A205B7B226B6579223A202230313863633235323036323730303038323362363664313132356335326662642D312D30222C20226964223A202261222C20226E616D65223A2022726566756E64222C2022617267756D656E7473223A207B226F72646572223A20377D7D5D2C2022726561736F6E696E67223A205B5D7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc2520627000823b66d1125c52fbd',5,'call',X'7B226B6579223A202230313863633235323036323730303038323362363664313132356335326662642D312D30222C2022737461747573223A20226177616974696E675F617070726F76616C222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc2520627000823b66d1125c52fbd',6,'status',X'',0,'waiting',NULL);
INSERT INTO "other_frames" VALUES('018cc25207cf000937c3b533f3e7d4d8',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc25207cf000937c3b533f3e7d4d8',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc25207cf000937c3b533f3e7d4d8',5,'end',X'',0,'completed',NULL);
INSERT INTO "other_frames" VALUES('018cc252097c0005549b725ce60086d0',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc252097c0005549b725ce60086d0',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc2520ad4000c2cdfee5fab42c035',1,'status',X'',0,'running',NULL);
INSERT INTO "other_frames" VALUES('018cc2520ad4000c2cdfee5fab42c035',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc2520ad4000c2cdfee5fab42c035',4,'step',X'7B2263616C6C73223A205B7B226B6579223A202230313863633235323061643430303063326364666565356661623432633033352D312D30222C20226964223A202261222C20226E616D65223A2022636861726765222C2022617267756D656E7473223A207B226F72646572223A20377D7D5D2C2022726561736F6E696E67223A205B5D7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc2520ad4000c2cdfee5fab42c035',5,'call',X'7B226B6579223A202230313863633235323061643430303063326364666565356661623432633033352D312D30222C2022737461747573223A2022726571756573746564222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "other_frames" VALUES('018cc2520ad4000c2cdfee5fab42c035',6,'call',X'7B226B6579223A202230313863633235323061643430303063326364666565356661623432633033352D312D30222C2022737461747573223A202272756E6E696E67222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
CREATE TABLE places (place TEXT NOT NULL, turn TEXT NOT NULL, PRIMARY KEY (place, turn)) WITHOUT ROWID;
CREATE TABLE setups (
    id TEXT PRIMARY KEY,
    design TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    policy TEXT NOT NULL
);
INSERT INTO "setups" VALUES('199e9bdcba30','default','21d9aab12c0a-dd3b087094b0','{"max_attempts":10,"max_recoveries":50,"no_progress_timeout_ms":300000,"max_recovery_work":1000,"max_oom_retries":3,"max_free_restarts":20,"debounce_ms":0,"stall_timeout_ms":120000,"retry_delay_ms":10,"lease_ms":15000,"max_steps":25,"continue_partial":false,"max_hold_ms":0}');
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
);
INSERT INTO "turns" VALUES('018cc251f44b000654b375d4fbe98b99',X'63686174',1,X'7072756E6564','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200075,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067200280,NULL,1704067200075,NULL,6,0,0,0,1,7,5,3465476304,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc251f5e60002426f05a2457e541e',X'63686174',2,X'636F6D706C65746564','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200486,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067200690,NULL,1704067200486,NULL,13,0,0,0,0,7,5,715131940,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc251f77e000be331f1dceb798c38',X'63686174',3,X'6F6464200020F09F8E89','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200894,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067201098,NULL,1704067200894,NULL,20,0,0,0,0,7,5,339655644,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc251f918000115a16755042c18f2',X'746F6F6C73',1,X'746F6F6C73','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067201304,"leased":false,"lease":3,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":2,"started_at_ms":0,"batches":1,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067201514,NULL,1704067201304,NULL,29,0,0,0,0,11,12,2261086915,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20446F6E652E','[{"calls":[{"key":"018cc251f918000115a16755042c18f2-1-0","id":"a","name":"lookup","arguments":{"order":7},"status":"ok","reason":null,"result":{"total":12.5}},{"key":"018cc251f918000115a16755042c18f2-1-1","id":"b","name":"lookup","arguments":{"order":-1},"status":"error","reason":"tool_error","result":"KeyError: -1"}],"reasoning":[{"text":"Look it up.","metadata":{"signature":"abc"}}],"text":"Nul \u0000, emoji \ud83c\udf89, "}]');
INSERT INTO "turns" VALUES('018cc251fac700083473f5efa966aedc',X'6661696C6564',1,X'6661696C6564','{"version":1,"state":"failed","incident":"none","reason":"model_error","superseded_by":"","accepted_at_ms":1704067201735,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067201938,NULL,1704067201735,NULL,35,0,0,0,0,6,4,3165298815,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20',NULL);
INSERT INTO "turns" VALUES('018cc251fc5f000bfc7d405106061eb4',X'7265636F7665726564',1,X'7265636F7665726564','{"version":1,"state":"completed","incident":"completed","reason":"","superseded_by":"","accepted_at_ms":1704067202143,"leased":false,"lease":2,"duty":"none","due_at_ms":0,"kind":"retry","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":1,"recoveries":1,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":8,"first_seen_at_ms":1704067202346,"last_attempt_at_ms":1704067202346}',0,1704067202559,NULL,1704067202143,NULL,47,0,0,0,0,13,10,4291888710,'transient_error',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc251fed80008b5834b28afd32f8f',X'63616E63656C6C6564',1,X'63616E63656C6C6564','{"version":1,"state":"cancelled","incident":"none","reason":"user_cancelled","superseded_by":"","accepted_at_ms":1704067202776,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067203087,NULL,1704067202776,NULL,54,0,0,0,0,6,4,506202297,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20',NULL);
INSERT INTO "turns" VALUES('018cc25200110002f89f1bc996685a3b',X'73757065727365646564',1,X'73757065727365646564','{"version":1,"state":"superseded","incident":"none","reason":"conversation_changed","superseded_by":"018cc25201480004abf7acf379d27aa0","accepted_at_ms":1704067203089,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067203400,NULL,1704067203089,NULL,61,0,1,0,0,6,4,4068470985,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20',NULL);
INSERT INTO "turns" VALUES('018cc25201480004abf7acf379d27aa0',X'73757065727365646564',2,X'7375706572736564696E67','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067203400,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067203606,NULL,1704067203400,NULL,66,0,0,0,0,7,5,269074734,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc25202e2000aef887d708dac1fb7',X'7265706C61636564',1,X'7265706C61636564','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067203810,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067204014,NULL,1704067203810,NULL,72,0,1,1,0,7,5,992018673,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc252047a000a1034ab118b2fd243',X'7265706C61636564',2,X'7265706C6163696E67','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204218,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067204422,NULL,1704067204218,NULL,79,0,0,0,0,7,5,3425791226,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc2520627000823b66d1125c52fbd',X'77616974696E67',1,X'77616974696E67','{"version":1,"state":"waiting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204647,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":1,"calls":[[false,true,"awaiting_approval",""]],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,NULL,NULL,1704067204647,NULL,84,0,0,0,0,5,6,2581819420,'',0,0,0,NULL,NULL);
INSERT INTO "turns" VALUES('018cc25207cf000937c3b533f3e7d4d8',X'6F776564',1,X'6F776564','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205071,"leased":false,"lease":1,"duty":"announce","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067205276,NULL,1704067205071,'6b5197401371f256',90,0,0,0,0,6,5,2198412563,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc252097c0005549b725ce60086d0',X'6B696C6C656420696E207468652074657874',1,X'6B696C6C656420696E207468652074657874','{"version":1,"state":"streaming","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205500,"leased":true,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":1704067205500,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',1,NULL,NULL,1704067205500,'6b5197401371f256',94,0,0,0,0,4,3,3166260302,'',0,0,0,NULL,NULL);
INSERT INTO "turns" VALUES('018cc2520ad4000c2cdfee5fab42c035',X'6B696C6C656420696E206120746F6F6C',1,X'6B696C6C656420696E206120746F6F6C','{"version":1,"state":"acting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205844,"leased":true,"lease":2,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":1704067206052,"batches":1,"calls":[[false,false,"running",""]],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',1,NULL,NULL,1704067205844,'6b5197401371f256',100,0,1,0,0,5,6,2552326852,'',0,0,0,NULL,NULL);
INSERT INTO "turns" VALUES('018cc2520c7d0004762f5b1d6102217d',X'6B696C6C656420696E206120746F6F6C',2,X'717565756564','{"version":1,"state":"queued","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067206269,"leased":false,"lease":0,"duty":"start","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,NULL,NULL,1704067206269,NULL,0,1,0,0,0,0,0,4012507300,'',0,0,0,NULL,NULL);
CREATE TABLE workers (id TEXT PRIMARY KEY, expires_at_ms INTEGER NOT NULL);
INSERT INTO "workers" VALUES('6b5197401371f256',1704067218915);
CREATE UNIQUE INDEX turns_in_order ON turns (conversation, position);
CREATE UNIQUE INDEX one_turn_for_a_key ON turns (conversation, key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX one_running_turn ON turns (conversation) WHERE running;
CREATE INDEX unended_turns ON turns (conversation, position) WHERE ended_at_ms IS NULL;
CREATE INDEX due_turns ON turns (lane, due_at_ms) WHERE lane IS NOT NULL;
CREATE INDEX owned_turns ON turns (owner) WHERE owner IS NOT NULL;
CREATE INDEX prunable_turns ON turns (ended_at_ms) WHERE ended_at_ms IS NOT NULL AND NOT pruned;
CREATE VIEW frames AS
SELECT turns.id AS turn, coalesce(other.seq, json_extract(chunk.value, '$[0]')) AS seq,
       coalesce(kind, 'text') AS kind,
       coalesce(text, CAST(json_extract(chunk.value, '$[3]') AS BLOB)) AS text,
       coalesce(keep, 0) AS keep, status, reason
FROM turns CROSS JOIN json_each('[false, true]') AS packed
LEFT JOIN other_frames AS other ON NOT packed.value AND other.turn = turns.id
LEFT JOIN chunks ON packed.value AND chunks.turn = turns.id
LEFT JOIN json_each('[' || chunks.steps || ']') AS chunk
WHERE coalesce(other.turn, chunks.turn) IS NOT NULL;
CREATE TRIGGER add_frame INSTEAD OF INSERT ON frames BEGIN
    INSERT INTO other_frames
    VALUES (new.turn, new.seq, new.kind, new.text, new.keep, new.status, new.reason);
END;
CREATE TRIGGER delete_frame INSTEAD OF DELETE ON frames BEGIN
    DELETE FROM other_frames WHERE turn = old.turn AND seq = old.seq;
    DELETE FROM chunks WHERE turn = old.turn AND part = old.seq / 16;
END;
CREATE INDEX extras_in_order ON extras (conversation, name, position);
CREATE TRIGGER delete_extras AFTER DELETE ON turns BEGIN
    DELETE FROM extras WHERE turn = old.id;
END;
CREATE INDEX turns_by_status ON turns ((CASE WHEN running THEN 'running' WHEN instr(record, '"on_hold":true') THEN 'on_hold'
 ELSE substr(record, 23, instr(substr(record, 23), '"') - 1) END), id);
CREATE INDEX turns_in_doubt ON turns (id) WHERE instr(transcript, '"status":"unknown"') > 0;
CREATE INDEX endings_in_period_5 ON turns ((CASE WHEN running THEN 'running' WHEN instr(record, '"on_hold":true') THEN 'on_hold'
 ELSE substr(record, 23, instr(substr(record, 23), '"') - 1) END), substr(id, 1, 5), conversation)
WHERE ended_at_ms IS NOT NULL;
CREATE INDEX endings_in_period_7 ON turns ((CASE WHEN running THEN 'running' WHEN instr(record, '"on_hold":true') THEN 'on_hold'
 ELSE substr(record, 23, instr(substr(record, 23), '"') - 1) END), substr(id, 1, 7), conversation)
WHERE ended_at_ms IS NOT NULL;
CREATE INDEX endings_in_period_9 ON turns ((CASE WHEN running THEN 'running' WHEN instr(record, '"on_hold":true') THEN 'on_hold'
 ELSE substr(record, 23, instr(substr(record, 23), '"') - 1) END), substr(id, 1, 9), conversation)
WHERE ended_at_ms IS NOT NULL;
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
COMMIT;
