//! The statements of serial code, of a region, and of one iteration.

use fastrand::Rng;

/// The variables of some serial code, which its regions share.
pub struct Scope {
    array: String,
    cells: u32,
    /// A scalar that loops only read, and one that they may reduce or assign.
    pub read: String,
    pub written: String,
    /// How many more constructs may nest.
    depth: u32,
}

impl Scope {
    pub fn over(array: &str, cells: u32, depth: u32) -> Self {
        Self {
            array: array.to_owned(),
            cells,
            read: format!("{array}_r"),
            written: format!("{array}_w"),
            depth,
        }
    }

    fn inner(&self) -> Self {
        Self::over(&self.array, self.cells, self.depth.saturating_sub(1))
    }
}

pub struct Writer {
    random: Rng,
    /// Each line, and whether only the parallel copy has it.
    lines: Vec<(String, bool)>,
    indent: usize,
}

impl Writer {
    pub fn new(random: Rng) -> Self {
        Self {
            random,
            lines: Vec::new(),
            indent: 1,
        }
    }

    pub fn text(&self, is_parallel: bool) -> String {
        let lines = self.lines.iter().filter(|line| is_parallel || !line.1);
        lines.map(|(line, _)| format!("{line}\n")).collect()
    }

    pub fn below(&mut self, end: u32) -> u32 {
        self.random.u32(..end)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub fn maybe(&mut self, text: &'static str) -> &'static str {
        self.pick(&["", text])
    }

    pub fn line(&mut self, text: &str) {
        self.push(text, false);
    }

    fn on_device(&mut self, text: &str) {
        self.push(text, true);
    }

    pub fn directive(&mut self, text: &str) {
        self.on_device(&format!("#pragma omp {}", text.trim_end()));
    }

    fn push(&mut self, text: &str, is_parallel: bool) {
        let line = format!("{}{text}", "  ".repeat(self.indent));
        self.lines
            .extend((!text.is_empty()).then_some((line, is_parallel)));
    }

    pub fn block(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{").trim_start());
        self.indent += 1;
        body(self);
        self.indent -= 1;
        self.line("}");
    }

    fn fresh(&self, prefix: &str) -> String {
        format!("{prefix}{}", self.lines.len())
    }

    pub fn thread_count(&mut self) -> u32 {
        self.pick(&[1, 2, 7, 31, 32, 33, 45, 64, 65, 96, 100, 128, 160])
    }

    pub fn size_clauses(&mut self) -> String {
        match self.below(8) {
            0..3 => format!("num_threads({})", self.thread_count()),
            3 => "if(parallel: 0)".to_owned(),
            _ => String::new(),
        }
    }

    pub fn schedule(&mut self) -> String {
        let (kind, chunk) = (
            self.pick(&["static", "dynamic", "guided"]),
            self.below(9) + 1,
        );
        match self.below(6) {
            0 | 1 => String::new(),
            2 => format!("schedule({})", self.pick(&[kind, "runtime", "auto"])),
            _ => format!("schedule({kind}, {chunk})"),
        }
    }

    fn cell(&mut self, scope: &Scope) -> String {
        format!("{}[{}]", scope.array, self.below(scope.cells))
    }

    pub fn declare(&mut self, Scope { read, written, .. }: &Scope, seed: &str) {
        self.line(&format!(
            "unsigned {read} = mix({seed}, 1), {written} = mix({seed}, 2);"
        ));
    }

    /// One to three statements, or a loop around them.
    fn several(&mut self, scope: &Scope, statement: fn(&mut Self, &Scope)) {
        for _ in 0..=self.below(scope.depth.max(1)) {
            if scope.depth > 1 && self.below(6) == 0 {
                let n = self.fresh("n");
                let head = format!("for (int {n} = 0; {n} < 3; {n}++)");
                self.block(&head, |w| w.several(&scope.inner(), statement));
            } else {
                statement(self, scope);
            }
        }
    }

    /// Code that one thread runs.
    pub fn serial(&mut self, scope: &Scope) {
        self.several(scope, Self::serial_statement);
    }

    fn serial_statement(&mut self, scope: &Scope) {
        let (Scope { read, written, .. }, cell) = (scope, self.cell(scope));
        match self.below(if scope.depth == 0 { 2 } else { 9 }) {
            0 => self.line(&format!(
                "{read} = mix({written}, {cell}), {written} = {cell}++;"
            )),
            1 => self.line(&format!("if ({written} & 1) {cell} = mix({cell}, {read});")),
            2 => self.block(&format!("if ({cell} & 4)"), |w| w.serial(&scope.inner())),
            3 => self.tasks(scope),
            4..7 => {
                let size = self.size_clauses();
                self.shared_loop(scope, &format!("parallel for {size}"));
            }
            _ => {
                let size = self.size_clauses();
                self.directive(&format!("parallel {size}"));
                self.block("", |w| w.region(scope));
            }
        }
    }

    /// Code that all threads of a region run. Each statement ends with a barrier.
    pub fn region(&mut self, scope: &Scope) {
        self.several(scope, Self::region_statement);
    }

    fn region_statement(&mut self, scope: &Scope) {
        let Scope { read, written, .. } = scope;
        match self.below(9) {
            0..3 => self.shared_loop(scope, "for"),
            3 => {
                self.shared_loop(scope, "for nowait");
                self.directive("barrier");
            }
            4 => {
                self.directive("masked");
                self.block("", |w| w.serial(&scope.inner()));
                self.directive("barrier");
            }
            5 => {
                self.directive("sections");
                self.block("", |w| {
                    for variable in [read, written] {
                        w.directive("section");
                        w.block("", |w| w.update_cell(variable, "5", scope.depth / 2));
                    }
                });
            }
            6 => self.block("", |w| {
                let (copy, cell) = (w.fresh("copy"), w.cell(scope));
                w.line(&format!("unsigned {copy} = 0;"));
                w.directive(&format!("single copyprivate({copy})"));
                w.line(&format!("{copy} = {cell} += {read};"));
                w.block(&format!("if ({copy} & 2)"), |w| w.shared_loop(scope, "for"));
            }),
            _ => {
                self.directive("single");
                let body = self.pick(&[Self::serial, Self::tasks]);
                self.block("", |w| body(w, &scope.inner()));
            }
        }
    }

    /// Tasks that one thread makes and waits for.
    fn tasks(&mut self, scope: &Scope) {
        if self.random.bool() {
            let grain = self.pick(&["", "grainsize(3)", "num_tasks(40)"]);
            return self.shared_loop(scope, &format!("taskloop default(shared) {grain}"));
        }
        let has_group = self.random.bool();
        self.on_device(if has_group {
            "#pragma omp taskgroup"
        } else {
            ""
        });
        self.block("", |w| {
            let first_cells = Scope::over(&scope.array, scope.cells.min(4), 0);
            for _ in 0..=w.below(4) {
                let [from, to] = [w.cell(&first_cells), w.cell(&first_cells)];
                let clause = w.pick(&["", "", "if(0)", "final(1)", "priority(2)"]);
                let dependences = format!("depend(in: {from}) depend(inout: {to})");
                w.directive(&format!("task default(shared) {dependences} {clause}"));
                w.block("", |w| w.update_cell(&to, &from, scope.depth / 2));
            }
            w.on_device(if has_group {
                ""
            } else {
                "#pragma omp taskwait"
            });
        });
    }

    /// A loop over the cells, each of whose iterations may also add to the written scalar.
    fn shared_loop(&mut self, scope: &Scope, construct: &str) {
        let (
            Scope {
                array,
                cells,
                read,
                written,
                ..
            },
            i,
        ) = (scope, self.fresh("i"));
        let (cell, is_tasks) = (format!("{array}[{i}]"), construct.starts_with("taskloop"));
        let (mut clause, mut guard) = (String::new(), "");
        let mut update = format!("{written} += {cell};");
        match self.below(if is_tasks { 6 } else { 7 }) {
            0 => update.clear(),
            1 => clause = format!("reduction(+: {written})"),
            2 => {
                clause = format!("reduction(min: {written})");
                update = format!("if ({cell} < {written}) {written} = {cell};");
            }
            3 => {
                (clause, update) = (
                    format!("lastprivate({written})"),
                    format!("{written} = {cell};"),
                )
            }
            4 => guard = self.pick(&["critical", "critical(named)"]),
            5 => guard = "atomic",
            _ => {
                (clause, guard) = ("ordered".to_owned(), "ordered");
                update = format!("{written} = mix({written}, {cell});");
            }
        }
        let schedule = if is_tasks {
            String::new()
        } else {
            self.schedule()
        };
        self.directive(&format!("{construct} {schedule} {clause}"));
        let head = match self.pick(&["int", "unsigned", "long", "unsigned long", ""]) {
            "" => format!("for (int {i} = {cells} - 1; {i} >= 0; {i} -= 2)"),
            index => format!("for ({index} {i} = 0; {i} < {cells}; {i}++)"),
        };
        self.block(&head, |w| {
            w.update_cell(&cell, &format!("{read} + {i}"), scope.depth / 2);
            if !guard.is_empty() {
                w.directive(guard);
            }
            w.line(&update);
        });
    }

    /// Mixes a value into a cell that nobody else is using, perhaps through constructs of its own.
    pub fn update_cell(&mut self, cell: &str, value: &str, depth: u32) {
        self.line(&format!("{cell} = mix({cell}, {value});"));
        let own = self.fresh("own");
        match self.below(if depth == 0 { 1 } else { 6 }) {
            0..3 => {}
            3 => {
                self.line(&format!("unsigned {own}[3] = {{1, 2, 3}};"));
                self.nested(&own, cell, depth);
            }
            4 => {
                let bytes = self.pick(&[12, 100, 5000, 40000]);
                self.line(&format!(
                    "unsigned *{own} = omp_alloc({bytes}, omp_default_mem_alloc);"
                ));
                self.line(&format!("{own}[0] = {own}[1] = {own}[2] = {cell};"));
                self.nested(&own, cell, depth);
                self.line(&format!("omp_free({own}, omp_default_mem_alloc);"));
            }
            _ => {
                self.on_device(&format!("omp_lock_t {own};"));
                self.on_device(&format!("omp_init_lock(&{own}), omp_set_lock(&{own});"));
                self.line(&format!("{cell}++;"));
                self.on_device(&format!(
                    "omp_unset_lock(&{own}), omp_destroy_lock(&{own});"
                ));
            }
        }
    }

    fn nested(&mut self, array: &str, cell: &str, depth: u32) {
        let scope = Scope::over(array, 3, depth);
        self.declare(&scope, cell);
        self.serial(&scope);
        let Scope { read, written, .. } = scope;
        self.line(&format!(
            "{cell} = mix({read} + {array}[0], {written} + {array}[1] * {array}[2]);"
        ));
    }
}
