package draw

import (
	"strconv"
	"strings"
)

// trace draws a few rows in one of the formats, out of time order, and at times a bad one.
func (s *sketch) trace() {
	format := s.pick("<openb|openb|dlrm|csv" + only(!s.isLegacy, "|swf|sacct|csv") + ">")
	fill := only(format != "swf" && format != "sacct", `|traces.t.mode = "fill" ;; traces.t.demand = <0.5|1.3> ;; traces.t.nodes = "nodes.csv"`)
	s.write(`traces.t.format = "` + format + `"
		traces.t.pods = "pods.txt"
		<<|traces.t.nodes = "nodes.csv" ;; >traces.t.mode = <"burst"|"replay"|"replay" ;; traces.t.speedup = 10>` + fill + `>`)
	s.write(`
		?? traces.t.from = "<0s|1s>"
		?? traces.t.to = "<61s|1h>"
		?? traces.t.sample = <0.5|0.9>`)
	s.traceNodes()
	s.traceJobs()

	// In a row, # stands for its number.
	var header, row string
	switch format {
	case "openb":
		header = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,creation_time,scheduled_time,deletion_time"
		row = "t-#,<500|1000|3000>,<512|4096>,<0,0,|1,<300|700|1000>,<||A>|2,1000,>,<0|1|5|60>,<|60>,<|60|63|500>"
	case "dlrm":
		header = "instance_sn,app_name,cpu_request,gpu_request,rdma_request,memory_request,disk_request,max_instance_per_node,creation_time,scheduled_time,deletion_time"
		row = "t-#,<x|x|y>,<0|1|2>,<0|1>,<0|25|100>,<0.5|4>,<0|10|55.5>,<-1|1|2>,<|1|5|60>,<|60>,<|60|63|500>"
	case "swf":
		header, row = "; a comment", "# <0|1|5|60> -1 <0|3|90|500> <1|2|5|-1> -1 -1 <-1|3> -1 <-1|524288> <1|1|0|2> -1 -1 -1 <-1|1> -1 -1 -1"
		s.write(`<|traces.t.gang_timeout = "<2s|10m>">`)
	case "sacct":
		header = "JobID|Partition|Submit|Elapsed|Timelimit|State|AllocTRES"
		header = strings.ReplaceAll(header, "|", ";") // A template keeps | for its choices.
		row = "#<|||.batch>;<|a|b>;2024-03-01T10:0<0:00|0:05|1:00>;00:<00:00|00:03|08:20>;<00:01:00|UNLIMITED>;" +
			"<COMPLETED|CANCELLED>;cpu=<2|4>,mem=<500M|4G>,node=<1|2><|,gres/gpu=2>"
	case "csv":
		header, row = s.table()
	}
	if s.hasDisks {
		s.write(`traces.t.storage_class = "<local|local|other>"`)
	}
	rows := []string{header}
	for i := range s.between(1, 10) {
		rows = append(rows, strings.ReplaceAll(row, "#", strconv.Itoa(i)))
	}
	if s.chance(0.2) {
		s.write("traces.t.skip_bad_rows = true")
		rows = append(rows, "cut short")
	}
	s.file("pods.txt", strings.Join(rows, "\n"))
}

// traceNodes draws a list of nodes, for a trace that names one.
func (s *sketch) traceNodes() {
	if !strings.Contains(s.toml.String(), "traces.t.nodes") || s.chance(0.5) {
		s.file("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\nt0,4000,8192,<1|2>,A\nt1,8000,8192,<0,|4,B>")
		return
	}
	s.file("nodes.csv", "t0,2,4,<1|2>,A\nt1,4,4,<,|2,B>")
	s.write(`
		traces.t.node_header = ["host", "cores", "ram", "cards", "type"]
		traces.t.node_columns = { name = "host", cpu = "cores", memory = "ram", gpu = "cards", model = "type" }
		traces.t.node_units = { cpu = "cores", memory = "<Gi|GB>" }
		traces.t.node_scale = { cpu = 2, memory = 2, gpu = <1|2> }`)
}

// traceJobs draws whether the rows are Jobs, and how those take a loss.
func (s *sketch) traceJobs() {
	s.write(only(!s.isLegacy, `?? traces.t.gpus_per_pod = 1`))
	if s.chance(0.5) {
		return
	}
	s.write(`
		traces.t.as_jobs = <true|true|true|false>
		? traces.t.estimate = <0.5|2>
		? traces.t.on_member_loss = "<replace|restart>"
		? traces.t.checkpoint_every = "<2s|1m>"`)
	s.write(only(!strings.Contains(s.toml.String(), "queues."), `? traces.t.queue = "a"`))
}

// table draws a table of ksim's own columns, or a mapping of others.
func (s *sketch) table() (header, row string) {
	const who = "t-#,<default|other>,<0|0|5|-1>,"
	if !s.isLegacy && s.chance(0.3) {
		s.write(`
			traces.t.header = ["name", "team", "priority", "submitted_s", "duration_s", "limit", "n", "cpu_milli", "memory_bytes", "gpu_milli", "disk_bytes"]
			traces.t.columns = { pods = "n", queue = "team", estimate = "limit"<|, priority = ""> }
			traces.t.units.estimate = "<s|m>"
			traces.t.scale = { time = 2, duration = 0.5, estimate = 2, cpu = 0.5, memory = 2, gpu = 2, disk = 2, pods = <1|1.5>, priority = -1 }`)
		return "", "t-#,<|a|b>,<0|0|5|-1>,<0|1|5|30>,<|0|6|500>,<|2|60>,<1|2|3>,<0|500|3000>,<0|512Mi>,<0|150|1000>,<0|10Gi>"
	}
	if s.chance(0.4) {
		return "name,namespace,priority,submitted_s,duration_s,cpu_milli,memory_bytes,gpu_milli,disk_bytes",
			who + "<0|1|5|60>,<|0|3|500>,<0|500|3000>,<0|512Mi|4Gi>,<0|0|300|2000>,<0|10Gi|55Gi>"
	}
	s.write(`
		traces.t.columns = { name = "Id", namespace = "Team", priority = "Rank", submitted = "In", <duration = "Length"|started = "Start", finished = "Out">, cpu = "Cores", memory = "RAM", gpu = "Cards", disk = "Disk" }
		traces.t.units.time = "<s|ms|unix_s>"
		? traces.t.units.cpu = "<cores|cores|milli>"
		traces.t.units.memory = "<Gi|GB>"
		? traces.t.units.gpu = "<devices|percent>"
		traces.t.units.disk = "<Gi|GB>"`)
	if strings.Contains(s.toml.String(), `"Length"`) {
		s.write(`traces.t.units.duration = "<s|m>"`)
	}
	cards := "<0|0.4|1|2>"
	if strings.Contains(s.toml.String(), `"percent"`) {
		cards = "<0|40|100|200>" // Tiny shares would take thousands of pods to fill the cluster.
	}
	return "Id,Team,Rank,In,Length,Start,Out,Cores,RAM,Cards,Disk", who + "<0|1|5|60>,<|0|3|20>,<|60>,<|60|63|500>,<1|2|3>,<0.5|4>," + cards + ",<0|10|55>"
}
