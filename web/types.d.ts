// What the console reads of the API's answers. ../openapi.json describes them in full.

type Child = Node | string | number | null | undefined | false | Child[];
type Page = (query: URLSearchParams, caller: Caller) => Promise<Child>;
type Tables = Record<string, Record<string, number>>;

interface Caller {
  operator: string;
  access: "read" | "write";
  service: string;
  entities: { name: string; owned: boolean; grace_seconds: number }[];
}

interface Deletion {
  entity_type: string;
  entity_id: string;
  tenant_id?: string;
  delete_event_id: string;
  request_id: string;
  source: string;
  status: string;
  operator_id: string;
  reason: string;
  origin: string;
  deleted_at: string;
  purge_at: string;
}

interface Wait {
  for: string;
  since: string;
}

interface Signal {
  name: string;
  policy: string | null;
  title: string;
  value: number | null;
  limit: number | null;
  alert: boolean;
  note: string;
}

interface Status {
  paused: boolean;
  agent: string | null;
  deletions: Record<string, number>;
  holds: number;
  unsent: number;
  alerts: string[];
  signals: Signal[];
  unfinished: { deletion: Deletion; waiting: Wait }[];
  services: Record<string, { entity_types: string[]; unanswered: number; since: string | null }>;
}

interface Samples {
  now: string;
  step_seconds: number;
  series: Record<string, [number, number][]>;
}

interface Standing {
  entity_type: string;
  entity_id: string;
  tenant_id?: string;
  state: string;
  has_row: boolean;
  held: boolean;
  waiting: Wait | null;
  deletion: Deletion | null;
}

interface Step {
  at: string | null;
  service: string;
  step: string;
  detail: string;
}

interface Receipt {
  verified: boolean;
  verified_at: string;
  archives: string[];
  kept: string[];
  not_checked: string[];
  tables: Tables;
}

interface Hold {
  origin: string | null;
  waiting_for: string[];
  entity_type: string;
  entity_id: string;
  tenant_id?: string;
  operator_id: string;
  reason: string;
  created_at: string;
}

interface Policy {
  name: string;
  table: string;
  older_than_seconds: number | null;
  before: string | null;
  keep_newest: number | null;
  where: string | null;
  every_seconds: number | null;
  runs: { began_at: string; seconds: number; complete: boolean; blocked: number; tables: Tables }[];
}

interface Task {
  id: number;
  link: string;
  action: string;
  status: string;
  rows: number;
  parents: number;
  samples: { key: string; rows: number }[];
  created_at: string;
  note: string;
}

interface Scan {
  link: string;
  finished_at: string | null;
  found: number;
  observed: number;
  cleared: number;
  cleaned: number;
  unanswered: number;
  fault: string;
  caution: string;
}

interface DeadLetter {
  id: number;
  place: string;
  cause: string;
  created_at: string;
  payload: string;
}

interface AuditEntry {
  id: number;
  created_at: string;
  action: string;
  entity_type: string;
  entity_id: string;
  tenant_id?: string;
  operator_id: string;
  reason: string;
  detail: string;
}

interface Graph {
  service: string;
  tables: Record<string, { rows: number | null; exact: boolean; entity: string | null }>;
  links: { from: string; columns: string[]; to?: string; entity?: string; on_delete: string }[];
  lineage: Record<string, { owners: string[]; subscribers: Record<string, unknown> }>;
  warnings: string[];
}
