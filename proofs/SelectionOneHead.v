(** One attention-only head follows an order, and can do no more. *)

From Coq Require Import Classical ClassicalDedekindReals.
From Twoheads Require Import Theorems SelectionPass.

(** * The construction *)
Section Order.
  Variables (n : nat) (rank : nat -> nat).
  Let M := one_head n rank.
  Let s := / (2 * INR n).

  Lemma one_head_pull t j : pull M 0 t j = exp (placed M t j n).
  Proof.
    rewrite (pull_ask M 0 n (1 + ignored) (e n)), dot_e; try (cbn; auto; lia).
    - unfold placed, add. cbn [M one_head token position vertices nth]. indices. ring.
    - unfold ignored. lra.
  Qed.

  (** The cleared logits are votes: 1 + s/2 for u, 1 for v, and selector 2's ramp. *)
  Lemma one_head_votes u v i c : (u < n)%nat -> (v < n)%nat -> (c < n)%nat -> i = n \/ i = (n + 1)%nat ->
    logit M [u; v; i; vertices M + 2]%nat c
    = ((1 + s / 2) * e u c + e v c + e (n + 1) i * (s * INR (rank c))) / total M 0 u v i.
  Proof.
    intros Hu Hv Hc Hi.
    assert (0 < s) by (apply Rinv_0_lt_compat; pose proof (lt_0_INR n ltac:(lia)); lra).
    unfold logit. cbn [norm M one_head]. rewrite (dot_ext _ _ (e c) _ (attend M [u; v; i; vertices M + 2]%nat))
      by (intros; cbn [token M one_head]; now rewrite (proj2 (Nat.ltb_lt c n))).
    rewrite dot_e, attend_cleared by (cbn; lia). cbn [heads value M one_head sum].
    rewrite Rplus_0_l, times_keep by (cbn; lia). f_equal.
    unfold mix. rewrite !one_head_pull. unfold placed, add.
    cbn [M one_head token position vertices nth]. fold s.
    indices; rewrite ?Rmult_0_l, ?Rmult_1_r, ?Rplus_0_l, exp_ln, exp_0 by lra; ring.
  Qed.
End Order.

Theorem one_head_follows_an_order_proof : one_head_follows_an_order.
Proof.
  intros n rank Hr M. do 2 (split; [easy|]). split; [easy|]. intros u v Hu Hv Huv.
  unfold right_on_tail, right_on_head. rewrite !answers_spec. subst M.
  pose proof (lt_0_INR n ltac:(lia)) as Hn. set (s := / (2 * INR n)).
  assert (0 < s) by (apply Rinv_0_lt_compat; lra).
  assert (s * INR n = 1 / 2) by (unfold s; field; lra).
  split; [|split].
  - intros c Hc Hcu. rewrite !one_head_votes by auto. apply div_lt; [apply total_pos|].
    cbn [vertices one_head] in *. fold s. indices; lra.
  - intros Hw. specialize (Hw u Hu Huv). rewrite !one_head_votes in Hw by auto.
    apply div_lt in Hw; [|apply total_pos]. revert Hw. cbn [vertices one_head]. fold s. indices.
    intros. apply INR_lt. nra.
  - intros Hw%INR_step c Hc Hcv. rewrite !one_head_votes by auto. apply div_lt; [apply total_pos|].
    cbn [vertices one_head] in *. fold s.
    pose proof (lt_INR _ _ (Hr c Hc)). pose proof (pos_INR (rank v)). indices; subst; nra.
Qed.

(** * The ranking *)

(** A bare head's cleared logit is a sum of one term for each position. *)
Lemma bare_logit M u v i c : one_bare_head M ->
  let d := width M in
  let term t j := pull M 0 t j * dot d (token M c) (times d (value M 0) (placed M t j)) in
  logit M [u; v; i; vertices M + 2]%nat c
  = (term u 0%nat + term v 1%nat + term i 2%nat + term (vertices M + 2)%nat 3%nat) / total M 0 u v i.
Proof.
  intros [H1 H2]; cbn zeta. unfold logit, Rdiv. rewrite H2, <- dot_four, Rmult_comm, <- dot_scale.
  apply dot_ext. intros r _. rewrite attend_cleared, H1. cbn [sum].
  unfold times, mix, Rdiv. rewrite dot_four. ring.
Qed.

Theorem every_head_holds_a_ranking_proof : every_head_holds_a_ranking.
Proof.
  intros M HM n d C phi u v Hu Hv Huv. unfold right_on_tail, right_on_head.
  rewrite !answers_spec. intros A B. specialize (A v Hv ltac:(auto)). specialize (B u Hu Huv).
  rewrite !bare_logit, div_lt in A, B by (assumption || apply total_pos).
  assert (E : forall c i, dot d (token M c) (C i)
              = pull M 0 i 2 * dot d (token M c) (times d (value M 0) (placed M i 2)))
    by (intros; apply dot_scale).
  unfold phi. rewrite !E. unfold n, d. lra.
Qed.

(** * The ceiling *)

Lemma falling_is_acyclic (is_arc : arc -> Prop) (phi : nat -> R) :
  (forall u v, is_arc (u, v) -> phi u > phi v) -> ~ cyclic is_arc.
Proof.
  intros H [u C]. enough (forall a b, clos_trans nat (fun u v => is_arc (u, v)) a b -> phi a > phi b)
    as F by (apply F in C; lra).
  induction 1; [auto|lra].
Qed.

(** The arcs with a wrong input form a feedback arc set. *)
Lemma wrong_arcs M G : digraph (vertices M) G -> one_bare_head M ->
  exists F, feedback_arc_set G F /\ length F = errors M G.
Proof.
  intros [_ HG] HM. eexists (filter _ G ++ filter _ G). split; [split|apply app_length].
  - apply incl_app; apply incl_filter.
  - eapply falling_is_acyclic. intros u v [I W]. rewrite in_app_iff, !filter_In, !negb_true_iff in W.
    refine (every_head_holds_a_ranking_proof M HM u v _ _ _ _ _); try apply (HG u v I);
      apply not_false_is_true; tauto.
Qed.

Lemma filter_shorter {A} (f g : A -> bool) l : (forall x, f x = true -> g x = true) ->
  (length (filter f l) <= length (filter g l))%nat /\
  forall x, In x l -> f x = false -> g x = true -> (length (filter f l) < length (filter g l))%nat.
Proof.
  intros H. induction l as [|a l [IH IH']]; [now cbn|]. specialize (H a). cbn. split.
  - destruct (f a), (g a); cbn; lia.
  - intros x [->|I] Hf Hg; [rewrite Hf, Hg; cbn; lia|].
    specialize (IH' x I Hf Hg). destruct (f a), (g a); cbn; lia.
Qed.

(** With no cycle, rank each vertex by the number of vertices that reach it. *)
Lemma topological_order n (is_arc : arc -> Prop) : ~ cyclic is_arc ->
  exists rank, forall u, (u < n -> rank u < n /\ forall v, is_arc (u, v) -> rank u < rank v)%nat.
Proof.
  intros H. set (path := clos_trans nat (fun u v => is_arc (u, v))).
  set (reaches v u := if sig_not_dec (path u v) then true else false).
  assert (E : forall v u, reaches v u = true <-> path u v).
  { intros. unfold reaches. destruct sig_not_dec as [P%NNPP|]; easy. }
  exists (fun v => length (filter (reaches v) (seq 0 n))). intros u Hu.
  assert (In u (seq 0 n)) by (apply in_seq; lia).
  assert (reaches u u = false) by (apply not_true_is_false; intros P%E; apply H; now exists u).
  split.
  - eapply Nat.lt_le_trans; [apply (filter_shorter _ (fun _ => true)) with u; auto|].
    rewrite <- (seq_length n 0) at 2. apply NoDup_incl_length, incl_filter. apply NoDup_filter, seq_NoDup.
  - intros v A. apply filter_shorter with u; auto; [intros x P%E|]; apply E.
    + apply t_trans with u; [|apply t_step]; assumption.
    + now apply t_step.
Qed.

Lemma head_from_feedback n G F : digraph n G -> feedback_arc_set G F ->
  exists M, vertices M = n /\ width M = (n + 1)%nat /\ one_bare_head M /\ (errors M G <= length F)%nat.
Proof.
  intros [Hd HG] [_ [rank Hr]%(topological_order n)]. exists (one_head n rank). repeat split.
  destruct (one_head_follows_an_order_proof n rank) as (_ & _ & _ & H); [apply Hr|].
  apply (Nat.add_le_mono _ 0 _ (length F)); [change 0%nat with (length (@nil arc))|];
    (apply NoDup_incl_length; [now apply NoDup_filter|]);
    intros [u v] [I W%negb_true_iff]%filter_In; destruct (HG u v I) as (Hu & Hv & Huv);
    destruct (H u v Hu Hv Huv) as [A B]; [congruence|].
  apply NNPP. intros Out. rewrite (proj2 B) in W; [easy|]. now apply Hr.
Qed.

(** All the arcs are a feedback arc set, and one cannot go on finding shorter ones. *)
Lemma a_minimum G : exists F, minimum_feedback_arc_set G F.
Proof.
  assert (All : feedback_arc_set G G).
  { split; [apply incl_refl|]. apply falling_is_acyclic with (fun _ => 0). tauto. }
  revert All. generalize G at 2. intros F. induction F as [F IH] using (induction_ltof1 _ (@length arc)). intros HF.
  destruct (classic (exists F', feedback_arc_set G F' /\ (length F' < length F)%nat)) as [(F' & ? & ?)|No].
  - now apply (IH F').
  - exists F. split; [easy|]. intros F' ?. apply Nat.nlt_ge. eauto.
Qed.

Theorem the_ceiling_proof : the_ceiling.
Proof.
  intros n G HG. split; [|split; [apply a_minimum|]].
  - intros M <- HM [u C]. destruct (wrong_arcs M G HG HM) as ([|a F] & [_ A] & <-); [|cbn; lia].
    destruct A. exists u. revert C. generalize u at 1 3. intros a C.
    induction C; [now apply t_step|eapply t_trans; eassumption].
  - intros F [HF Least].
    assert (L : forall M, vertices M = n -> one_bare_head M -> (errors M G >= length F)%nat).
    { intros M <- HM. destruct (wrong_arcs M G HG HM) as (F' & HF' & <-). now apply Least. }
    split; [exact L|]. destruct (head_from_feedback n G F HG HF) as (M & Hn & Hd & HM & E).
    exists M. specialize (L M Hn HM). do 3 (split; [easy|]). lia.
Qed.

Theorem the_ceiling_is_not_vacuous_proof : the_ceiling_is_not_vacuous.
Proof.
  unfold the_ceiling_is_not_vacuous. set (G := [(0, 1); (1, 2); (2, 0)]%nat).
  assert (HG : digraph 3 G).
  { split; [repeat constructor; cbn; intuition congruence|].
    intros u v [E|[E|[E|[]]]]; inversion E; lia. }
  assert (C : forall P : arc -> Prop, (forall a, In a G -> P a) -> cyclic P).
  { intros P H. exists 0%nat. apply t_trans with 1%nat; [|apply t_trans with 2%nat];
      apply t_step, H; cbn; auto. }
  assert (HF : minimum_feedback_arc_set G [(2, 0)%nat]).
  { split; [split|].
    - intros a [<-|[]]. cbn; auto.
    - apply falling_is_acyclic with (fun c => - INR c).
      intros u v [[E|[E|[E|[]]]] Out]; inversion E; subst; cbn in *; [lra|lra|tauto].
    - intros [|a F] [_ A]; [destruct A; now apply C|cbn; lia]. }
  split; [exact HG|]. split; [now apply C|]. split; [exact HF|].
  destruct (proj2 (proj2 (the_ceiling_proof 3%nat G HG)) _ HF) as (_ & M & ? & _ & ?). now exists M.
Qed.
