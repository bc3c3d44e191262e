(** The models and the tasks of Parts I and II, over the real numbers.
    This file and Theorems.v are all that one must read to know what has been proved. *)

From Coq Require Export Bool Arith List Reals Relations.
Export ListNotations.
Open Scope R_scope.

(** * Vectors and attention *)

(** Indices start at 0. In width d, the entries from d on are never read. *)
Definition vector := nat -> R.
Definition matrix := nat -> vector.

Fixpoint sum (n : nat) (f : nat -> R) : R := match n with O => 0 | S m => sum m f + f m end.
Notation "'Σ' ( i < n ) f" := (sum n (fun i => f)) (at level 41, i name, f at level 41).

Definition indicator (b : bool) : R := if b then 1 else 0.
Definition add (u v : vector) : vector := fun c => u c + v c.
Definition dot (d : nat) (u v : vector) : R := Σ (c < d) u c * v c.
Definition times (d : nat) (W : matrix) (v : vector) : vector := fun c => dot d (W c) v.

(** The softmax of n scores. One that is not [open] counts as minus infinity. *)
Definition softmax (n : nat) (open : nat -> bool) (score : vector) : vector :=
  fun i => indicator (open i) * exp (score i) / (Σ (j < n) indicator (open j) * exp (score j)).

(** * Part I: one layer, read at the query, with its output tied to the embedding *)
Module Selection.

Record model := {
  vertices : nat; width : nat; heads : nat;
  token : nat -> vector; position : nat -> vector;
  query : nat -> matrix; key : nat -> matrix; value : nat -> matrix; (* one for each head *)
  norm : option (vector * vector) (* the gain and the bias of a final layer norm, if any *)
}.

Section Forward.
  Variables (M : model) (tokens : list nat).
  Local Notation d := (width M).
  Local Notation N := (length tokens).

  Definition embed (j : nat) : vector := add (token M (nth j tokens O)) (position M j).

  Definition score (h j : nat) : R :=
    dot d (times d (key M h) (embed j)) (times d (query M h) (embed (N - 1))) / sqrt (INR d).

  Definition attend : vector := fun c =>
    Σ (h < heads M) Σ (j < N)
      softmax N (fun _ => true) (score h) j * times d (value M h) (embed j) c.

  Definition layer_norm (gain bias y : vector) : vector :=
    let centred := fun c => y c - (Σ (i < d) y i) / INR d in
    fun c => gain c * centred c / sqrt (dot d centred centred / INR d + 1e-5) + bias c.

  Definition logit (c : nat) : R :=
    dot d (token M c)
      match norm M with None => attend | Some (gain, bias) => layer_norm gain bias attend end.

  (** The answer's logit beats every other vertex's. A tie is wrong. *)
  Definition answers (a : nat) : bool :=
    forallb (fun c => (c =? a) || if Rlt_dec (logit c) (logit a) then true else false)
      (seq 0 (vertices M)).
End Forward.

(** With n vertices, the tokens n and n + 1 are the selectors, and n + 2 is the query #. *)
Definition arc := (nat * nat)%type.
Definition right_on_tail (M : model) '((u, v) : arc) : bool :=
  answers M [u; v; vertices M; vertices M + 2]%nat u.
Definition right_on_head (M : model) '((u, v) : arc) : bool :=
  answers M [u; v; vertices M + 1; vertices M + 2]%nat v.

(** How many of the graph's 2m inputs the model gets wrong. *)
Definition errors (M : model) (G : list arc) : nat :=
  length (filter (fun a => negb (right_on_tail M a)) G)
  + length (filter (fun a => negb (right_on_head M a)) G).

Definition digraph (n : nat) (G : list arc) : Prop :=
  NoDup G /\ forall u v, In (u, v) G -> (u < n /\ v < n /\ u <> v)%nat.

(** A cycle is a path of one arc or more from a vertex to itself. *)
Definition cyclic (is_arc : arc -> Prop) : Prop :=
  exists u, clos_trans nat (fun u v => is_arc (u, v)) u u.

Definition feedback_arc_set (G F : list arc) : Prop :=
  incl F G /\ ~ cyclic (fun a => In a G /\ ~ In a F).

Definition minimum_feedback_arc_set (G F : list arc) : Prop :=
  feedback_arc_set G F /\ forall F', feedback_arc_set G F' -> (length F <= length F')%nat.

End Selection.

(** * Part II: a causal transformer with relative positions, in the form that the theorems use *)
Module Markov.

(** The two tables and the mask are indexed by the lag. *)
Record head := {
  query : matrix; key : matrix; value : matrix;
  key_positions : nat -> vector; value_positions : nat -> vector; sees : nat -> bool
}.
Record step := { weight : matrix; bias : vector; relu : bool; norm : bool }.
Record layer := { heads : list head; steps : list step }.
Record model := {
  symbols : nat; width : nat; start : bool;
  embedding : nat -> vector; layers : list layer; readout : matrix; readout_bias : vector
}.

(** A vector at each position. *)
Definition stream := nat -> vector.

Section Layer.
  Variable d : nat.

  Definition score (H : head) (h : stream) (n i : nat) : R :=
    dot d (add (times d (key H) (h i)) (key_positions H (n - i))) (times d (query H) (h n)).

  (** A mask stands for a hugely negative score. So if it hides every position, it hides none. *)
  Definition visible (H : head) (n i : nat) : bool :=
    sees H (n - i) || negb (existsb (sees H) (seq 0 (n + 1))).

  Definition attention (H : head) (h : stream) (n : nat) : vector :=
    softmax (n + 1) (visible H n) (score H h n).

  Definition attend (H : head) (h : stream) : stream := fun n c =>
    Σ (i < n + 1) attention H h n i * (times d (value H) (h i) c + value_positions H (n - i) c).

  Definition run_heads (Hs : list head) (h : stream) : stream :=
    fun n => fold_left (fun total H => add total (attend H h n)) Hs (h n).

  (** One step of an MLP is h + Norm(ReLU(Wh + b)). *)
  Definition run_step (h : vector) (s : step) : vector :=
    let y := add (times d (weight s) h) (bias s) in
    let z := if relu s then fun c => Rmax 0 (y c) else y in
    add h (if norm s then fun c => z c / Rmax 1e-12 (sqrt (dot d z z)) else z).

  Definition run_layer (h : stream) (L : layer) : stream :=
    fun n => fold_left run_step (steps L) (run_heads (heads L) h n).
End Layer.

(** A sequence is x 0, x 1, ... A start token, if any, comes before it, as one more symbol. *)
Definition sequence := nat -> nat.
Definition place (M : model) (n : nat) : nat := if start M then S n else n.
Definition embed (M : model) (x : sequence) : stream := fun i =>
  embedding M (if start M then match i with O => symbols M | S n => x n end else x i).

(** The probability that the model gives to the symbol s, after x 0 ... x n. *)
Definition predict (M : model) (x : sequence) (n s : nat) : R :=
  let h := fold_left (run_layer (width M)) (layers M) (embed M x) in
  Rmax 0 (dot (width M) (readout M s) (h (place M n)) + readout_bias M s).

(** Seen from n, position i is a match if the k symbols before it are the last k symbols. *)
Definition is_match (k : nat) (x : sequence) (n i : nat) : bool :=
  (k <=? i) && (i <=? n) && forallb (fun j => x (i - j)%nat =? x (n + 1 - j)%nat) (seq 1 k).

Definition matches (k : nat) (x : sequence) (n : nat) : R :=
  Σ (i < n + 1) indicator (is_match k x n i).
Definition votes (k : nat) (x : sequence) (n s : nat) : R :=
  Σ (i < n + 1) indicator (is_match k x n i && (x i =? s)).

Definition kgram (k : nat) (x : sequence) (n s : nat) : R := votes k x n s / matches k x n.
Definition add_alpha (alpha : R) (symbols k : nat) (x : sequence) (n s : nat) : R :=
  (votes k x n s + alpha) / (matches k x n + alpha * INR symbols).

End Markov.
