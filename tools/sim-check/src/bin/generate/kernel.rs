//! One random kernel, as IR text. Its results are defined whatever order the lanes run in.

use gridrt_sim_check::WORDS;

const MAX_DEPTH: u32 = 3;

/// Formats one instruction that has a result, and gives that result's name.
macro_rules! value {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.define(&text)
    }};
}

struct Writer {
    random: fastrand::Rng,
    text: String,
    names: u32,
}

/// A kernel that starts each thread's variables from its number, mixes them, and stores them.
pub fn generate(name: &str, seed: u64) -> String {
    let text = format!("define ptx_kernel void @{name}(ptr %out) convergent {{\n");
    let mut w = Writer {
        random: fastrand::Rng::with_seed(seed),
        text,
        names: 0,
    };
    for register in ["tid.x", "ntid.x", "ctaid.x", "laneid"] {
        w.line(&format!(
            "%{register} = call i32 @llvm.nvvm.read.ptx.sreg.{register}()"
        ));
    }
    let first = value!(w, "mul i32 %ctaid.x, %ntid.x");
    let thread = value!(w, "add i32 {first}, %tid.x");
    for variable in 0..WORDS {
        let start = value!(w, "mul i32 {thread}, {}", w.random.i32(..) | 1);
        w.line(&format!(
            "%x{variable} = alloca i32\nstore i32 {start}, ptr %x{variable}"
        ));
    }
    let warp = w.ballot("-1", "true");
    w.block(&warp, 0);
    for variable in 0..WORDS {
        let result = value!(w, "load i32, ptr %x{variable}");
        let slot = value!(
            w,
            "getelementptr [{WORDS} x i32], ptr %out, i32 {thread}, i32 {variable}"
        );
        w.line(&format!("store i32 {result}, ptr {slot}"));
    }
    w.text + "ret void\n}\n"
}

impl Writer {
    fn line(&mut self, text: &str) {
        self.text.extend([text, "\n"]);
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn define(&mut self, text: &str) -> String {
        let name = format!("%{}", self.name());
        self.line(&format!("{name} = {text}"));
        name
    }

    /// One of the space-separated words.
    fn pick(&mut self, words: &'static str) -> &'static str {
        let words: Vec<_> = words.split(' ').collect();
        words[self.random.usize(..words.len())]
    }

    fn variable(&mut self) -> String {
        value!(self, "load i32, ptr %x{}", self.random.usize(..WORDS))
    }

    fn condition(&mut self) -> String {
        let (a, b) = (self.variable(), self.variable());
        match self.random.u8(..3) {
            0 => value!(
                self,
                "icmp {} i32 {a}, {b}",
                self.pick("ult ule ugt uge slt sle sgt sge")
            ),
            1 => value!(self, "icmp ult i32 %laneid, {}", self.random.u8(1..32)),
            _ => {
                let bits = value!(self, "and i32 {a}, {}", 7 << self.random.u8(..28));
                value!(self, "icmp {} i32 {bits}, 0", self.pick("eq ne"))
            }
        }
    }

    fn ballot(&mut self, mask: &str, vote: &str) -> String {
        value!(
            self,
            "call i32 @llvm.nvvm.vote.ballot.sync(i32 {mask}, i1 {vote})"
        )
    }

    /// Statements for the lanes in `mask`.
    fn block(&mut self, mask: &str, depth: u32) {
        for _ in 0..self.random.u32(1..4) + 3 * (MAX_DEPTH - depth) {
            let result = match self.random.u8(..12) {
                0 if depth < MAX_DEPTH => self.branch(mask, depth + 1),
                1 if depth < MAX_DEPTH => self.repeat(mask, depth + 1),
                0..=3 => self.shuffle(mask),
                4..=5 => self.vote(mask),
                6 => self.floating_point(),
                _ => self.integer(),
            };
            // The old value is folded in, so that no wrong result is lost.
            let variable = self.random.usize(..WORDS);
            let old = value!(self, "load i32, ptr %x{variable}");
            let stirred = value!(self, "call i32 @llvm.fshl.i32(i32 {old}, i32 {old}, i32 7)");
            let new = value!(self, "add i32 {stirred}, {result}");
            self.line(&format!("store i32 {new}, ptr %x{variable}"));
        }
    }

    fn branch(&mut self, mask: &str, depth: u32) -> String {
        let condition = self.condition();
        let taken = self.ballot(mask, &condition);
        let others = value!(self, "xor i32 {mask}, {taken}");
        let [yes, no, end] = [(); 3].map(|()| self.name());
        self.line(&format!(
            "br i1 {condition}, label %{yes}, label %{no}\n{yes}:"
        ));
        self.block(&taken, depth);
        self.line(&format!("br label %{end}\n{no}:"));
        self.block(&others, depth);
        self.line(&format!("br label %{end}\n{end}:"));
        taken
    }

    /// A loop that lanes leave after different numbers of rounds.
    fn repeat(&mut self, mask: &str, depth: u32) -> String {
        let rounds = self.variable();
        let rounds = value!(self, "lshr i32 {rounds}, 30");
        let [before, head, body, latch, end, left, active] = [(); 7].map(|()| self.name());
        self.line(&format!(
            "br label %{before}\n{before}:\nbr label %{head}\n{head}:
             %{left} = phi i32 [{rounds}, %{before}], [%{left}.next, %{latch}]
             %{active} = phi i32 [{mask}, %{before}], [%{active}.next, %{latch}]
             %{left}.next = sub i32 %{left}, 1
             %{left}.any = icmp ne i32 %{left}, 0
             %{active}.next = call i32 @llvm.nvvm.vote.ballot.sync(i32 %{active}, i1 %{left}.any)
             br i1 %{left}.any, label %{body}, label %{end}\n{body}:"
        ));
        self.block(&format!("%{active}.next"), depth);
        self.line(&format!(
            "br label %{latch}\n{latch}:\nbr label %{head}\n{end}:"
        ));
        format!("%{active}.next")
    }

    /// A shuffle within segments, whose result is dropped if the source is outside the mask.
    fn shuffle(&mut self, mask: &str) -> String {
        let (mode, width) = (self.pick("idx up down bfly"), 2 << self.random.u8(..5));
        let (own, selector) = (self.variable(), self.variable());
        let selector = value!(self, "and i32 {selector}, {}", self.pick("1 3 31"));
        let bounds = ((32 - width) << 8) | if mode == "up" { 0 } else { 31 };
        let pair = value!(
            self,
            "call {{i32, i1}} @llvm.nvvm.shfl.sync.{mode}.i32p(i32 {mask}, i32 {own}, i32 {selector}, i32 {bounds})"
        );
        let [fetched, in_range] =
            [0, 1].map(|i| value!(self, "extractvalue {{i32, i1}} {pair}, {i}"));
        let source = match mode {
            "up" => value!(self, "sub i32 %laneid, {selector}"),
            "down" => value!(self, "add i32 %laneid, {selector}"),
            "bfly" => value!(self, "xor i32 %laneid, {selector}"),
            _ => {
                let start = value!(self, "and i32 %laneid, {}", -width);
                let within = value!(self, "and i32 {selector}, {}", width - 1);
                value!(self, "or i32 {start}, {within}")
            }
        };
        let source = value!(self, "select i1 {in_range}, i32 {source}, i32 %laneid");
        let member = value!(self, "lshr i32 {mask}, {source}");
        let member = value!(self, "trunc i32 {member} to i1");
        value!(self, "select i1 {member}, i32 {fetched}, i32 {source}")
    }

    fn vote(&mut self, mask: &str) -> String {
        let (vote, word) = (self.condition(), self.variable());
        match self.random.u8(..5) {
            0 => self.ballot(mask, &vote),
            1 => {
                let all = value!(
                    self,
                    "call i1 @llvm.nvvm.vote.{}.sync(i32 {mask}, i1 {vote})",
                    self.pick("all any uni")
                );
                value!(self, "sext i1 {all} to i32")
            }
            2 => {
                let key = value!(self, "and i32 {word}, 3");
                value!(
                    self,
                    "call i32 @llvm.nvvm.match.any.sync.i32(i32 {mask}, i32 {key})"
                )
            }
            3 => {
                let (base, offset) = (self.random.u8(..32), self.random.i8(-3..4));
                value!(
                    self,
                    "call i32 @llvm.nvvm.fns(i32 {word}, i32 {base}, i32 {offset})"
                )
            }
            _ => {
                let op = self.pick("add min max umin umax and or xor");
                value!(
                    self,
                    "call i32 @llvm.nvvm.redux.sync.{op}(i32 {word}, i32 {mask})"
                )
            }
        }
    }

    fn integer(&mut self) -> String {
        let bits = [8, 16, 32, 64, 128][self.random.usize(..5)];
        let [a, b] = [(); 2].map(|()| {
            let word = self.variable();
            let word = self.resize(&word, 32, bits);
            value!(
                self,
                "mul i{bits} {word}, {}",
                self.random.i128(..) >> (128 - bits) | 1
            )
        });
        let result = match self.random.u8(..6) {
            0 => value!(
                self,
                "{} i{bits} {a}, {b}",
                self.pick("add sub mul and or xor")
            ),
            1 => {
                let distance = value!(self, "and i{bits} {b}, {}", bits - 1);
                value!(
                    self,
                    "{} i{bits} {a}, {distance}",
                    self.pick("shl lshr ashr")
                )
            }
            2 => {
                let half = value!(self, "lshr i{bits} {b}, {}", bits / 2);
                let divisor = value!(self, "or i{bits} {half}, 1");
                value!(
                    self,
                    "{} i{bits} {a}, {divisor}",
                    self.pick("udiv sdiv urem srem")
                )
            }
            3 => value!(
                self,
                "call i{bits} @llvm.{}.i{bits}(i{bits} {a})",
                self.pick("ctpop bitreverse")
            ),
            4 => value!(
                self,
                "call i{bits} @llvm.{}.i{bits}(i{bits} {a}, i1 false)",
                self.pick("ctlz cttz abs")
            ),
            _ => {
                let op = self.pick("umin umax smin smax uadd.sat usub.sat sadd.sat ssub.sat");
                value!(
                    self,
                    "call i{bits} @llvm.{op}.i{bits}(i{bits} {a}, i{bits} {b})"
                )
            }
        };
        let part = value!(
            self,
            "lshr i{bits} {result}, {}",
            32 * self.random.u32(..bits.div_ceil(32))
        );
        self.resize(&part, bits, 32)
    }

    fn resize(&mut self, value: &str, from: u32, to: u32) -> String {
        let cast = match to.cmp(&from) {
            std::cmp::Ordering::Less => "trunc",
            std::cmp::Ordering::Equal => "bitcast",
            std::cmp::Ordering::Greater => self.pick("zext sext"),
        };
        value!(self, "{cast} i{from} {value} to i{to}")
    }

    fn floating_point(&mut self) -> String {
        let (kind, suffix) = if self.random.bool() {
            ("float", "f32")
        } else {
            ("double", "f64")
        };
        let [a, b, c] = ["uitofp", "sitofp", "sitofp"].map(|cast| {
            let word = self.variable();
            let odd = value!(self, "or i32 {word}, 1");
            value!(self, "{cast} i32 {odd} to {kind}")
        });
        let result = match self.random.u8(..4) {
            0 => value!(
                self,
                "call {kind} @llvm.fma.{suffix}({kind} {a}, {kind} {b}, {kind} {c})"
            ),
            1 => value!(self, "call {kind} @llvm.sqrt.{suffix}({kind} {a})"),
            _ => value!(self, "{} {kind} {a}, {b}", self.pick("fadd fsub fmul fdiv")),
        };
        let single = if kind == "float" {
            result
        } else {
            value!(self, "fptrunc double {result} to float")
        };
        value!(self, "bitcast float {single} to i32")
    }
}
