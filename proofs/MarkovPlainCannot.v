(** One plain first head of bounded reach cannot give an induction head of order 2 or more. *)

From Twoheads Require Import MarkovOneFirstHead.

Section Plain.
  Variables (M : model) (H1 H2 : head) (L : nat).
  Hypotheses (Plain : plain H1) (Reach : reaches L H1).
  Local Notation d := (width M).

  (** From position L on the start token is out of reach, so only symbols count. *)
  Lemma weighed_le x x' p f f' : (L <= p)%nat ->
    (forall i j, heft M H1 p (x p) i (x j) * f i (x j) <= heft M H1 p (x' p) i (x' j) * f' i (x' j)) ->
    weighed M H1 x p f <= weighed M H1 x' p f'.
  Proof.
    intros P E. apply sum_le; intros i _. destruct (place_cases M i) as [[-> St]|[j ->]].
    - rewrite !(out_of_reach M H1 L); auto; try lra; unfold place; rewrite St; lia.
    - now rewrite !token_place.
  Qed.

  Lemma weighed_linear x p u v : weighed M H1 x p (fun _ a => u + v * INR a)
    = u * weighed M H1 x p (fun _ _ => 1) + v * weighed M H1 x p (fun _ a => INR a).
  Proof. unfold weighed. rewrite <- !sum_scale, <- sum_plus. apply sum_ext; intros; ring. Qed.

  (** μ, the attention on the ones. *)
  Definition mu x p : R := mean M H1 x p (fun _ a => INR a).

  (** Turning zeros into ones adds to the ones' weight, and takes from the zeros'. *)
  Lemma mu_grows x x' p : (L <= p)%nat -> over 2 x' -> (forall i, (x i <= x' i)%nat) ->
    x p = x' p -> mu x p <= mu x' p.
  Proof.
    intros P B Le E.
    assert (Bits : forall j, (x j = 0 /\ x' j = 0 \/ x j = 0 /\ x' j = 1 \/ x j = 1 /\ x' j = 1)%nat)
      by (intros j; specialize (B j); specialize (Le j); lia).
    assert (Ones : weighed M H1 x p (fun _ _ => 0) <= weighed M H1 x p (fun _ a => INR a)
                   <= weighed M H1 x' p (fun _ a => INR a)).
    { split; apply weighed_le; auto; intros i j; rewrite E;
        pose proof (heft_nonneg M H1 p (x' p) i 1);
        destruct (Bits j) as [[X X']|[[X X']|[X X']]]; rewrite X, ?X'; cbn [INR]; lra. }
    assert (Zeros : weighed M H1 x' p (fun _ _ => 0)
                    <= weighed M H1 x' p (fun _ a => 1 + -1 * INR a)
                    <= weighed M H1 x p (fun _ a => 1 + -1 * INR a)).
    { split; apply weighed_le; auto; intros i j; rewrite ?E;
        pose proof (heft_nonneg M H1 p (x' p) i 0);
        destruct (Bits j) as [[X X']|[[X X']|[X X']]]; rewrite ?X, X'; cbn [INR]; lra. }
    assert (None : forall x, weighed M H1 x p (fun _ _ => 0) = 0)
      by (intros; apply sum_zero; intros; ring).
    rewrite None in *. rewrite !weighed_linear in Zeros. apply div_le; try apply weighed_pos. nra.
  Qed.

  (** A plain head's values depend on the symbol alone, so layer 2's score is affine in μ. *)
  Lemma second_affine n p q a0 : (L <= p)%nat -> exists u v, forall x, over 2 x ->
    after M H1 x (place M n) = q -> x p = a0 -> second M H1 H2 x n p = u + v * mu x p.
  Proof.
    intros P. destruct (second_mean M H1 H2 n p q a0) as [C E].
    set (g a := dot d (form M H2 q) (times d (value H1) (embedding M a))).
    exists (C + g O), (g 1%nat - g O). intros x B Q A. rewrite E by easy. unfold mu, mean.
    assert (G : forall i j, dot d (form M H2 q) (worth M H1 p i (x j))
                            = g O + (g 1%nat - g O) * INR (x j)).
    { intros i j. transitivity (g (x j)).
      - apply dot_ext; intros. unfold worth, add. rewrite Plain. ring.
      - specialize (B j). destruct (x j) as [|[|]]; [| |lia]; cbn [INR]; ring. }
    replace (weighed M H1 x p (fun i a => dot _ _ _))
      with (weighed M H1 x p (fun _ a => g O + (g 1%nat - g O) * INR a))
      by (apply Rle_antisym; apply weighed_le; auto; intros; rewrite G; lra).
    rewrite weighed_linear. field. apply Rgt_not_eq, weighed_pos.
  Qed.

  (** So a sequence that lies between two others cannot beat both. *)
  Lemma between x0 x x1 n p : (L <= p)%nat -> over 2 x1 -> (forall i, (x0 i <= x i <= x1 i)%nat) ->
    x0 p = x1 p -> after M H1 x0 (place M n) = after M H1 x (place M n) ->
    after M H1 x1 (place M n) = after M H1 x (place M n) ->
    second M H1 H2 x n p <= Rmax (second M H1 H2 x0 n p) (second M H1 H2 x1 n p).
  Proof.
    intros P B Le E Q0 Q1. pose proof (Le p).
    assert (over 2 x /\ over 2 x0) as [] by (split; intros i; specialize (B i); specialize (Le i); lia).
    destruct (second_affine n p (after M H1 x (place M n)) (x p) P) as (u & v & A).
    rewrite !A by (auto; lia).
    assert (mu x0 p <= mu x p <= mu x1 p) by (split; apply mu_grows; auto; try apply Le; lia).
    apply Rmax_Rle. destruct (Rle_dec 0 v); [right|left]; nra.
  Qed.
End Plain.

(** Plant two windows, out of each other's reach, and let c = 01...1. Where one is c and the other
    is 0...0 or 1...1, the first must win. So c in either place beats c in the other. *)
Theorem one_plain_head_cannot_proof : one_plain_head_cannot.
Proof.
  intros M H1 later H2 L k n Layers Plain Reach K Long Prefers.
  set (c j := match j with O => false | _ => true end). set (all (v : bool) (_ : nat) := v).
  remember (2 * L + k + 1)%nat as b eqn:B. set (X := planted k L b n c).
  set (f x y p := second M H1 H2 (X x y) n (p + k)).
  assert (Query : forall x y x' y', after M H1 (X x y) (place M n) = after M H1 (X x' y') (place M n)).
  { intros. apply (after_local M H1 L); auto. intros. unfold X, planted. now cases. }
  assert (Apart : forall x y, f x y L = f x c L /\ f x y b = f c y b).
  { intros. unfold f, second, score. rewrite (Query x c x y), (Query c y x y).
    split; do 3 f_equal;
      apply (after_local M H1 L); auto; intros; unfold X, planted; now cases. }
  assert (Wins : forall v x y p r, (p, c, r, all v) = (L, x, b, y) \/ (p, c, r, all v) = (b, y, L, x) ->
    exp 0 * paid M H2 (X x y) n (r + k) < paid M H2 (X x y) n (p + k)).
  { intros v x y p r Slots. rewrite exp_0, Rmult_1_l. apply Prefers; [apply planted_binary|..].
    - destruct Slots as [[=]|[=]]; lia.
    - apply (planted_match k L b n c x y p c); auto; try lia. destruct Slots as [[=]|[=]]; subst x y p; auto.
    - apply not_true_iff_false. unfold X. rewrite (planted_match k L b n c x y r (all v)); try lia.
      + intros E. generalize (E O ltac:(lia)), (E 1%nat K). unfold all, c. congruence.
      + destruct Slots as [[=]|[=]]; subst x y r; auto. }
  assert (Beats : forall v, f c (all v) b < f c c L /\ f (all v) c L < f c c b).
  { intros v. pose proof (Wins v c (all v) L b (or_introl eq_refl)) as W1.
    pose proof (Wins v (all v) c b L (or_intror eq_refl)) as W2.
    rewrite !(paid_after M H1 H2 later) in W1, W2 by easy.
    pose proof (attended_is_visible _ _ _ _ _ _ _ W1). pose proof (attended_is_visible _ _ _ _ _ _ _ W2).
    apply attention_ratio in W1, W2; auto. rewrite Rplus_0_l in W1, W2.
    rewrite <- (proj1 (Apart c (all v))), <- (proj2 (Apart (all v) c)). now split. }
  assert (f c c L <= Rmax (f (all false) c L) (f (all true) c L) /\
          f c c b <= Rmax (f c (all false) b) (f c (all true) b)) as [First%Rmax_Rle Second%Rmax_Rle].
  { split; apply (between M H1 H2 L); auto; try apply planted_binary; try lia;
      intros; unfold X, planted, all; cases; auto; destruct (c _); cbn; lia. }
  destruct (Beats false), (Beats true). lra.
Qed.
