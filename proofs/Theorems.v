(** The statements, in the terms of Model.v. This file holds no proofs.

    Each "Definition NAME : Prop" is a statement, and `make proofs` fails unless some file proves
    it as NAME_proof. The comment before it may name its box in the book, and the ledger's claims
    that rest on it.

    A construction's statement names its weights, which the tests compare with the package's. One
    need not read them: each statement says what shape they have, and so that such weights exist. *)

From Twoheads Require Import Model.
From Twoheads Require SelectionWeights.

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

(** One attention-only head of any width errs on at least |MFAS| of the 2m inputs, and some head
    errs on no more. So it fails on any graph with a cycle.
    Book: selection-ceiling-theorem. Claims: S2, S3. *)
Definition the_ceiling : Prop :=
  forall n G, digraph n G ->
  (forall M, vertices M = n -> one_bare_head M -> cyclic (fun a => In a G) -> errors M G > 0) /\
  forall F, minimum_feedback_arc_set G F ->
    (forall M, vertices M = n -> one_bare_head M -> errors M G >= length F) /\
    (exists M, vertices M = n /\ one_bare_head M /\ errors M G = length F).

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
  vertices M = n /\ width M = n + 4 /\ heads M = 1 /\
  forall G, digraph n G -> errors M G = 0.

End PartI.

(** * Part II *)
Section PartII.
Import Markov.

End PartII.
