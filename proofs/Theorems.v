(** The statements, in the terms of Model.v. This file holds no proofs.

    Each "Definition NAME : Prop" is a statement, and `make proofs` fails unless some file proves
    it as NAME_proof. The comment before it may name its box in the book, and the ledger's claims
    that rest on it.

    A construction's statement names its weights, which the tests compare with the package's. It
    says what shape they have, so one need not read them to know that such weights exist. Only to
    see what a constant such as κ does must one read SelectionWeights.v or MarkovWeights.v. *)

From Twoheads Require Import Model.
From Twoheads Require SelectionWeights MarkovWeights.

(** * Part I *)
Section PartI.
Import Selection.
Local Open Scope nat_scope.

Definition one_bare_head (M : model) := heads M = 1 /\ norm M = None.

(** For every order, one head of width n + 1 is right under selector 1, and is right under selector
    2 exactly when the arc points forwards.
    Book: selection-order. Claims: S1. *)
Definition one_head_follows_an_order : Prop :=
  forall n rank, (forall c, c < n -> rank c < n) ->
  let M := SelectionWeights.one_head n rank in
  vertices M = n /\ width M = n + 1 /\ one_bare_head M /\
  forall u v, u < n -> v < n -> u <> v ->
    right_on_tail M (u, v) = true /\ (right_on_head M (u, v) = true <-> rank u < rank v).

(** Every head holds a ranking: φ(c) = ⟨E_c, C_1 - C_2⟩, where C_i is selector i's exponentiated
    score times its value.
    Book: selection-ranking-theorem. Claims: S2. *)
Definition every_head_holds_a_ranking : Prop :=
  forall M, one_bare_head M ->
  let n := vertices M in let d := width M in
  let C selector : vector := let input := [0; 0; selector; n + 2] in
    fun c => (exp (score M input 0 2) * times d (value M 0) (embed M input 2) c)%R in
  let phi c := (dot d (token M c) (C n) - dot d (token M c) (C (n + 1)%nat))%R in
  forall u v, u < n -> v < n -> u <> v ->
    right_on_tail M (u, v) = true -> right_on_head M (u, v) = true -> (phi u > phi v)%R.

(** One attention-only head of any width errs on at least |MFAS| of the 2m inputs, and some head of
    width n + 1 errs on no more. So one head fails on just those graphs that have a cycle.
    Book: selection-ceiling-theorem. Claims: S1, S2, S3. *)
Definition the_ceiling : Prop :=
  forall n G, digraph n G ->
  (forall M, vertices M = n -> one_bare_head M -> cyclic (fun a => In a G) -> errors M G > 0) /\
  (exists F, minimum_feedback_arc_set G F) /\
  forall F, minimum_feedback_arc_set G F ->
    (forall M, vertices M = n -> one_bare_head M -> errors M G >= length F) /\
    (exists M, vertices M = n /\ width M = n + 1 /\ one_bare_head M /\ errors M G = length F).

(** The ceiling's hypotheses can be met, here by rock, paper, scissors. *)
Definition the_ceiling_is_not_vacuous : Prop :=
  let G := [(0, 1); (1, 2); (2, 0)] in
  digraph 3 G /\ cyclic (fun a => In a G) /\ minimum_feedback_arc_set G [(2, 0)] /\
  exists M, vertices M = 3 /\ one_bare_head M /\ errors M G = 1.

(** Two attention-only heads of width 5 solve every digraph.
    Book: selection-two. Claims: S4. *)
Definition two_heads_solve_every_digraph : Prop :=
  forall n, let M := SelectionWeights.two_heads n in
  vertices M = n /\ width M = 5 /\ heads M = 2 /\ norm M = None /\
  forall G, digraph n G -> errors M G = 0.

(** So does one head of width n + 4 with a final layer norm that has a bias.
    Book: selection-biased. Claims: S12. *)
Definition a_biased_norm_solves_every_digraph : Prop :=
  forall n, let M := SelectionWeights.biased_head n in
  vertices M = n /\ width M = n + 4 /\ heads M = 1 /\ norm M <> None /\
  forall G, digraph n G -> errors M G = 0.

End PartI.

(** * Part II

    As in the book, an order k is at least 1, and an alphabet has at least two symbols. Its size,
    the book's S, is [size] here. *)
Section PartII.
Import Markov.
Local Open Scope nat_scope.

Definition over (size : nat) (x : sequence) := forall i, x i < size.

(** At every position with a match, in every sequence of at most N symbols, each probability is
    within δ of the conditional k-gram's. *)
Definition computes_kgram (M : model) (k N : nat) (delta : R) :=
  forall x n s, over (symbols M) x -> n < N -> s < symbols M -> (matches k x n > 0)%R ->
  (Rabs (predict M x n s - kgram k x n s) <= delta)%R.

(** The same for the add-α rule, at every position. *)
Definition computes_add_alpha (M : model) (alpha : R) (k N : nat) (delta : R) :=
  forall x n s, over (symbols M) x -> n < N -> s < symbols M ->
  (Rabs (predict M x n s - add_alpha alpha (symbols M) k x n s) <= delta)%R.

(** A model's alphabet, width and start token, and each layer's numbers of heads and MLP steps. *)
Definition shaped (M : model) (size d : nat) (with_start : bool) (counts : list (nat * nat)) :=
  symbols M = size /\ width M = d /\ start M = with_start /\
  map (fun L => (length (heads L), length (steps L))) (layers M) = counts.

(** Every MLP step is h + Norm(ReLU(Wh + b)). *)
Definition usual_steps (M : model) :=
  Forall (fun s => relu s = true /\ norm s = true) (flat_map steps (layers M)).

(** The book's g = 1/(2C²), where C = 1 + 3 + ... + 3^(k - 1). *)
Definition cosine_gap (k : nat) : R := (1 / (2 * (Σ (j < k) 3 ^ j) ^ 2))%R.

(** Three layers with one head each compute the k-gram, and so do two heads and then one.
    Book: markov-two-windows. Claims: M2, M3. *)
Definition three_layers_or_two_heads : Prop :=
  forall size k N delta, 2 <= size -> 1 <= k -> (0 < delta)%R ->
  let kappa := (ln (INR N / delta) / cosine_gap k)%R in
  (let M := MarkovWeights.three_layers size k kappa in
   shaped M size (6 * size + 3) false [(1, 1); (1, 1); (1, 0)] /\ usual_steps M /\
   computes_kgram M k N delta) /\
  (let M := MarkovWeights.two_heads size k kappa in
   shaped M size (6 * size + 3) false [(2, 2); (1, 0)] /\ usual_steps M /\
   computes_kgram M k N delta).

(** The paper's theorem: two layers with one head each are enough.
    Book: markov-one-head. Claims: M1. *)
Definition one_head_in_each_layer : Prop :=
  forall size k N delta, 2 <= size -> 1 <= k -> (0 < delta)%R ->
  let kappa := (ln (INR N / delta) / cosine_gap k)%R in
  let M := MarkovWeights.one_head size k kappa in
  shaped M size (6 * size + 3) false [(1, 3); (1, 0)] /\ usual_steps M /\
  computes_kgram M k N delta.

(** With one more MLP step, they compute the add-α rule.
    Book: markov-add-alpha. Claims: M16. *)
Definition one_head_adds_alpha : Prop :=
  forall size k N alpha delta, 2 <= size -> 1 <= k -> (0 < alpha)%R -> (0 < delta)%R ->
  let kappa := (ln (INR N / (delta * Rmin 1 (alpha * INR size))) / cosine_gap k)%R in
  let M := MarkovWeights.add_one size k kappa alpha in
  shaped M size (7 * size + 2) false [(1, 4); (1, 0)] /\ usual_steps M /\
  computes_add_alpha M alpha k N delta.

(** For the k-gram, a single step h + Norm(Wh) is enough.
    Book: markov-no-relu. Claims: M6, M15. *)
Definition one_norm_and_no_relu : Prop :=
  forall size k N delta, 2 <= size -> 1 <= k -> (0 < delta)%R ->
  let kappa := (9 ^ k * ln (INR N / delta))%R in
  let M := MarkovWeights.no_relu size k kappa in
  shaped M size (4 * size + 2) false [(1, 1); (1, 0)] /\
  Forall (fun s => relu s = false /\ norm s = true /\ forall c, bias s c = 0%R)
    (flat_map steps (layers M)) /\
  computes_kgram M k N delta.

(** With no MLP and no norm, two layers with one head each compute the k-gram on two symbols.
    Book: markov-attention-alone. Claims: M14. *)
Definition attention_alone_on_two_symbols : Prop :=
  forall k N delta, 1 <= k -> (0 < delta <= 1)%R ->
  let kappa := ((2 * INR k + 1) ^ 2 * ln (4 * INR N / delta))%R in
  let M := MarkovWeights.attention_only 2 k kappa delta in
  shaped M 2 (k + 7) false [(1, 0); (1, 0)] /\ computes_kgram M k N delta.

(** They do so on every larger alphabet.
    Book: markov-any-alphabet. Claims: M14. *)
Definition attention_alone_on_any_alphabet : Prop :=
  forall size k N delta, 3 <= size -> 1 <= k -> (0 < delta <= 1)%R ->
  let kappa := (5 * INR k * ln (4 * INR N / delta))%R in
  let M := MarkovWeights.attention_only size k kappa delta in
  shaped M size (k + 2 * size + 3) false [(1, 0); (1, 0)] /\ computes_kgram M k N delta.

(** A bare layer has no MLP and no norm. A head reaches L if it sees some lag, and none beyond L.
    (One that sees no lag is not masked at all: see [visible].) *)
Definition bare (Hs : list head) : layer := {| heads := Hs; steps := [] |}.
Definition reaches (L : nat) (H : head) :=
  (exists lag, sees H lag = true) /\ forall lag, sees H lag = true -> lag <= L.

(** The attention that H, as a head of layer 2, pays from position n to position i. *)
Definition paid (M : model) (H : head) (x : sequence) (n i : nat) : R :=
  let h := fold_left (run_layer (width M)) (firstn 1 (layers M)) (embed M x) in
  attention (width M) H h (place M n) (place M i).

(** On every binary sequence, position n scores any two matches within 1 of each other, and every
    other position more than 1 below each match. A difference of 1 in the score is a factor of e in
    the attention. *)
Definition induction_head (M : model) (H : head) (k n : nat) :=
  forall x i j, over 2 x -> j <= n -> is_match k x n i = true ->
  if is_match k x n j then (paid M H x n i <= exp 1 * paid M H x n j)%R
  else (exp 1 * paid M H x n j < paid M H x n i)%R.

(** With attention alone, and one first head of bounded reach, the width must grow.
    Book: markov-width. Claims: M6. *)
Definition the_width_must_grow : Prop :=
  forall M H1 later H2 L k n, layers M = bare [H1] :: later -> reaches L H1 ->
  3 * k + L + 2 <= n + 1 -> induction_head M H2 k n -> width M >= k - 1.

(** Its hypotheses can be met at every order, in width k + 7. *)
Definition the_width_bound_is_not_vacuous : Prop :=
  forall k, 1 <= k -> exists M H1 H2, layers M = [bare [H1]; bare [H2]] /\ symbols M = 2 /\
  width M = k + 7 /\ reaches k H1 /\ induction_head M H2 k (3 * k + k + 1).

(** A plain head has no positions in its values. Its scores are those of Model.v, so rotary
    positions are not covered. *)
Definition plain (H : head) := forall lag c, value_positions H lag c = 0%R.
Definition all_plain (M : model) := Forall plain (flat_map heads (layers M)).

(** The least that one could ask of an induction head of order k: on every binary sequence,
    position n pays each match more attention than each other position. *)
Definition prefers_matches (M : model) (H : head) (k n : nat) :=
  forall x i j, over 2 x -> j <= n -> is_match k x n i = true -> is_match k x n j = false ->
  (paid M H x n j < paid M H x n i)%R.

(** After one plain head of bounded reach, no head of layer 2 prefers the matches of an order
    k ≥ 2, at any width, with or without a start token.
    Book: markov-one-cannot. Claims: M27. *)
Definition one_plain_head_cannot : Prop :=
  forall M H1 later H2 L k n, layers M = bare [H1] :: later -> plain H1 -> reaches L H1 ->
  2 <= k -> 3 * k + 3 * L + 2 <= n + 1 -> ~ prefers_matches M H2 k n.

(** Its hypotheses can be met, by a model that does prefer the matches of order 1. And with a
    second such head in layer 1, some model prefers the matches of any given order. *)
Definition one_plain_head_is_not_vacuous : Prop :=
  (exists M H1 H2, layers M = [bare [H1]; bare [H2]] /\ symbols M = 2 /\ plain H1 /\ reaches 1 H1 /\
   forall n, prefers_matches M H2 1 n) /\
  forall k, 1 <= k -> exists M A B H2, layers M = [bare [A; B]; bare [H2]] /\ symbols M = 2 /\
   all_plain M /\ reaches k A /\ reaches k B /\ forall n, prefers_matches M H2 k n.

(** The book's Δ. *)
Definition spacing (size k : nat) : R := (INR size / ((INR size + 1) ^ k - 1))%R.

(** Two plain heads and then one compute the k-gram, at a width that does not depend on k.
    Book: markov-two-can. Claims: M28. *)
Definition two_plain_heads_can : Prop :=
  forall size k N delta, 2 <= size -> 1 <= k -> (0 < delta <= 1)%R ->
  let kappa := ((INR size + 1) * ln (INR N / delta) / spacing size k ^ 2)%R in
  let M := MarkovWeights.plain_heads size k 2 kappa 1 in
  shaped M size (2 * size + 5) true [(2, 0); (1, 0)] /\ all_plain M /\ computes_kgram M k N delta.

(** So do three.
    Book: markov-three-heads. Claims: M28. *)
Definition three_plain_heads_can : Prop :=
  forall size k N delta, 2 <= size -> 1 <= k -> (0 < delta <= 1)%R ->
  let kappa := (8 * (INR size - 1) ^ 2 * ln (INR N / delta) / spacing size k ^ 2)%R in
  let M := MarkovWeights.plain_heads size k 3 kappa 1 in
  shaped M size (2 * size + 6) true [(3, 0); (1, 0)] /\ all_plain M /\ computes_kgram M k N delta.

(** Four compute the add-α rule.
    Book: markov-four-heads. Claims: M28. *)
Definition four_plain_heads_add_alpha : Prop :=
  forall size k N alpha delta, 2 <= size -> 1 <= k -> (0 < alpha)%R -> (0 < delta <= 1)%R ->
  let kappa := (4 * (INR size - 1) ^ 2 / spacing size k ^ 2
                * ln (INR N / (delta * Rmin 1 (alpha * INR size))))%R in
  let M := MarkovWeights.plain_heads size k 4 kappa alpha in
  shaped M size (2 * size + 7) true [(4, 0); (1, 0)] /\ all_plain M /\
  computes_add_alpha M alpha k N delta.

End PartII.
