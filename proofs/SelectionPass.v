(** Part I's forward pass on an input u v i #, with each head's denominator cleared. *)

From Twoheads Require Export Sums SelectionWeights.
Export Selection.

Section Cleared.
  Variables (M : model) (h : nat).
  Local Notation d := (width M).

  (** Token t at position j: its embedding, and its exponentiated score. The query never changes,
      so neither depends on the rest of the input. *)
  Definition placed (t j : nat) : vector := add (token M t) (position M j).
  Definition pull (t j : nat) : R :=
    exp (dot d (times d (key M h) (placed t j))
               (times d (query M h) (placed (vertices M + 2) 3)) / sqrt (INR d)).

  Definition total (u v i : nat) : R := pull u 0 + pull v 1 + pull i 2 + pull (vertices M + 2) 3.
  Definition mix (u v i : nat) : vector := fun c =>
    pull u 0 * placed u 0 c + pull v 1 * placed v 1 c + pull i 2 * placed i 2 c
    + pull (vertices M + 2) 3 * placed (vertices M + 2) 3 c.

  Lemma total_pos u v i : 0 < total u v i.
  Proof. repeat apply Rplus_lt_0_compat; apply exp_pos. Qed.

  (** When the query asks one fixed question, a score is an inner product with one row. *)
  Lemma pull_ask marker size row t j :
    query M h = ask d marker size -> key M h = score_by row -> (marker < d)%nat ->
    placed (vertices M + 2) 3 marker = size -> size <> 0 ->
    pull t j = exp (dot d row (placed t j)).
  Proof.
    intros Q K Hm Hs Hz. unfold pull. rewrite Q, K. f_equal.
    assert (0 < sqrt (INR d)) by (apply sqrt_lt_R0, lt_0_INR; lia).
    unfold dot at 1. rewrite (sum_single d 0); [|lia|].
    - unfold times, ask, score_by. rewrite (dot_comm d (fun _ => _ * row _)), (dot_comm d (fun _ => _ * (_ * _))), !dot_scale.
      unfold e at 3. rewrite dot_basis, Hs, (dot_comm d row) by assumption. cbn. field. lra.
    - intros [|r] _ Hr; [lia|]. unfold times at 1, score_by.
      rewrite dot_comm, dot_scale. cbn. ring.
  Qed.
End Cleared.

Lemma dot_four d w a0 a1 a2 a3 (x0 x1 x2 x3 : vector) :
  dot d w (fun c => a0 * x0 c + a1 * x1 c + a2 * x2 c + a3 * x3 c)
  = a0 * dot d w x0 + a1 * dot d w x1 + a2 * dot d w x2 + a3 * dot d w x3.
Proof. unfold dot. induction d; simpl; [|rewrite IHd]; ring. Qed.

Lemma attend_cleared M u v i c :
  attend M [u; v; i; vertices M + 2]%nat c
  = Σ (h < heads M) times (width M) (value M h) (mix M h u v i) c / total M h u v i.
Proof.
  apply sum_ext. intros h _. pose proof (total_pos M h u v i) as Z. revert Z.
  unfold mix, softmax. unfold times at 2. rewrite dot_four.
  unfold total, pull, score, embed, placed, times. cbn [length sum nth Nat.sub indicator].
  intros Z. field. lra.
Qed.

Lemma answers_spec M tokens a : answers M tokens a = true <->
  forall c, (c < vertices M)%nat -> c <> a -> logit M tokens c < logit M tokens a.
Proof.
  unfold answers. rewrite forallb_forall. split; intros H c; specialize (H c);
    rewrite in_seq in *; destruct (Nat.eqb_spec c a), Rlt_dec; cbn in *; intuition lia.
Qed.

Lemma no_errors M n G : digraph n G ->
  (forall u v, (u < n)%nat -> (v < n)%nat -> u <> v ->
     right_on_tail M (u, v) = true /\ right_on_head M (u, v) = true) -> errors M G = 0%nat.
Proof.
  intros [_ HG] H. unfold errors. induction G as [|[u v] G IH]; [easy|]. cbn [filter].
  destruct (H u v) as [-> ->]; try apply (HG u v); auto with datatypes.
Qed.

Lemma dot_e d k x : (k < d)%nat -> dot d (e k) x = x k.
Proof. rewrite dot_comm. apply dot_basis. Qed.

Lemma times_keep d n x r : (r < d)%nat -> times d (keep n) x r = indicator (r <? n) * x r.
Proof. intros. unfold times, keep. now rewrite dot_comm, dot_scale, dot_comm, dot_e. Qed.

(** Settle each comparison of indices in the goal, by cases where it could go either way. *)
Ltac indices :=
  unfold e;
  repeat match goal with
  | |- context [?a <? ?b] => destruct (Nat.ltb_spec a b); try (exfalso; lia)
  | |- context [?a =? ?b] => destruct (Nat.eqb_spec a b); try (exfalso; lia)
  end; cbn [indicator].

Lemma INR_step a b : (a < b)%nat -> INR a + 1 <= INR b.
Proof. rewrite <- S_INR. apply le_INR. Qed.

Lemma div_lt a b z : 0 < z -> a / z < b / z <-> a < b.
Proof. intros Z%Rinv_0_lt_compat. unfold Rdiv. split; nra. Qed.
