(** With attention alone and one first head of bounded reach, the width must grow. *)

From Twoheads Require Import MarkovOneFirstHead MarkovRank.

Section Flip.
  Variables (M : model) (H1 : head).

  (** Changing one symbol changes one term of each running sum. *)
  Lemma weighed_change x x' p m f : (m < p)%nat -> (forall i, (i <= p)%nat -> i <> m -> x' i = x i) ->
    let term a := heft M H1 p (x p) (place M m) a * f (place M m) a in
    weighed M H1 x' p f - weighed M H1 x p f = term (x' m) - term (x m).
  Proof.
    intros P E. unfold weighed. rewrite <- sum_minus, (E p), (sum_single _ (place M m)); try lia.
    - now rewrite !token_place.
    - unfold place. destruct (start M); lia.
    - intros i I Ne. destruct (place_cases M i) as [[-> St]|[j ->]].
      + unfold token. rewrite St. ring.
      + rewrite !token_place, (E j); [ring| |congruence]. unfold place in I. destruct (start M); lia.
  Qed.

  (** If the change lowers a mean σ, it lowers that term of the numerator minus σ denominators. *)
  Lemma mean_falls x x' p m f : (m < p)%nat -> (forall i, (i <= p)%nat -> i <> m -> x' i = x i) ->
    mean M H1 x' p f < mean M H1 x p f ->
    let term a := heft M H1 p (x p) (place M m) a * (f (place M m) a - mean M H1 x p f) in
    term (x' m) < term (x m).
  Proof.
    intros P E Falls. pose proof (weighed_change x x' p m f P E) as Top.
    pose proof (weighed_change x x' p m (fun _ _ => 1) P E) as Bottom.
    assert (Clear : forall x, weighed M H1 x p f = mean M H1 x p f * weighed M H1 x p (fun _ _ => 1))
      by (intros; unfold mean; field; apply Rgt_not_eq, weighed_pos).
    cbv beta zeta in *. rewrite !Clear in Top.
    apply (Rmult_lt_compat_r _ _ _ (weighed_pos M H1 x' p)) in Falls.
    apply (f_equal (Rmult (mean M H1 x p f))) in Bottom. lra.
  Qed.
End Flip.

(** In the sequence c 0 y 0 0...0 c, the 0 after y scores best at y = c, and only there. *)
Lemma the_context_is_best M H1 later H2 L k n c y : layers M = bare [H1] :: later -> reaches L H1 ->
  (3 * k + L + 2 <= n + 1)%nat -> induction_head M H2 k n -> ~ (forall j, (j < k)%nat -> y j = c j) ->
  let X := planted k 0 (k + 1) n c c in
  after M H1 (X y) (place M n) = after M H1 (X c) (place M n) /\
  second M H1 H2 (X y) n (k + 1 + k) < second M H1 H2 (X c) n (k + 1 + k).
Proof.
  intros Layers Reach Long Head Differs X.
  assert (Same : forall p, p = n \/ p = (0 + k)%nat ->
                 after M H1 (X y) (place M p) = after M H1 (X c) (place M p)).
  { intros p P. apply (after_local M H1 L); auto. intros. unfold X, planted. now cases. }
  split; [auto|].
  assert (First : forall y, is_match k (X y) n (0 + k) = true)
    by (intros z; apply (planted_match k 0 (k + 1) n c c z 0 c); auto; lia).
  assert (Second : forall y, is_match k (X y) n (k + 1 + k) = true <-> forall j, (j < k)%nat -> y j = c j)
    by (intros z; apply planted_match; auto; lia).
  pose proof (Head (X y) _ (k + 1 + k)%nat (planted_binary _ _ _ _ _ _ _) ltac:(lia) (First y)) as Below.
  pose proof (Head (X c) _ (k + 1 + k)%nat (planted_binary _ _ _ _ _ _ _) ltac:(lia) (First c)) as Level.
  rewrite <- Second, not_true_iff_false in Differs. rewrite Differs in Below.
  rewrite (proj2 (Second c)) in Level by easy. rewrite !(paid_after M H1 H2 later) in * by easy.
  pose proof (attended_is_visible _ _ _ _ _ _ _ Below) as V1.
  assert (V2 : visible H2 (place M n) (place M (k + 1 + k)) = true).
  { revert Level. rewrite !attention_pull. unfold pull. rewrite V1.
    destruct (visible H2 _ (place M (k + 1 + k))); [easy|]. cbn [indicator]. rewrite Rmult_1_l.
    pose proof (Rdiv_lt_0_compat _ _ (exp_pos (second M H1 H2 (X c) n (0 + k)))
      (pulls_pos (width M) H2 (after M H1 (X c)) (place M n))). unfold second in *. lra. }
  apply Rle_not_lt in Level. rewrite attention_ratio in Below, Level by easy.
  unfold second, score in *. rewrite (Same (0 + k)%nat), (Same n) in * by auto. lra.
Qed.

(** Turning bit j from 0 to 1 adds u_j to the numerators and z_j to the denominator. Each context
    c gives a form that is positive on (u_j, z_j) exactly where c_j = 1. *)
Theorem the_width_must_grow_proof : the_width_must_grow.
Proof.
  intros M H1 later H2 L k n Layers Reach Long Head. set (d := width M). set (p := (k + 1 + k)%nat).
  set (part j a := let i := place M (k + 1 + j) in
    heft M H1 p 0 i a ⊙ fun r => if r <? d then worth M H1 p i a r else 1).
  enough (k <= S d)%nat by lia.
  apply (split_in_every_way _ _ (fun j => part j 1%nat ⊕ -1 ⊙ part j O)). intros c.
  set (X := planted k 0 (k + 1) n c c). set (q := after M H1 (X c) (place M n)).
  set (g i a := dot d (form M H2 q) (worth M H1 p i a)). set (sigma := mean M H1 (X c) p g).
  set (l r := if r <? d then form M H2 q r else - sigma). exists l. intros j J.
  assert (Part : forall a, dot (S d) (part j a) l
                 = heft M H1 p 0 (place M (k + 1 + j)) a * (g (place M (k + 1 + j)) a - sigma)).
  { intros a. unfold part. cbv zeta. rewrite read_scale. f_equal. unfold dot, l. cbn [sum].
    rewrite Nat.ltb_irrefl, Rmult_1_l. apply Rplus_eq_compat_r, sum_ext. intros. cases. ring. }
  rewrite dot_comm, read_add, read_scale, !Part.
  set (y i := if i =? j then negb (c j) else c i).
  destruct (the_context_is_best M H1 later H2 L k n c y) as [Query Best]; auto.
  { intros E. specialize (E j J). unfold y in E. rewrite Nat.eqb_refl in E. now destruct (c j). }
  assert (Zero : forall y, X y p = O) by (intros; unfold X, planted, p; now cases).
  assert (Bit : forall y, X y (k + 1 + j)%nat = Nat.b2n (y j))
    by (intros; unfold X, planted; cases; do 2 f_equal; lia).
  destruct (second_mean M H1 H2 n p q O) as [C E]. fold X p in Best, Query. rewrite !E in Best by auto.
  apply Rplus_lt_reg_l, (mean_falls M H1 _ _ p (k + 1 + j)) in Best.
  - cbv beta zeta in Best. rewrite Zero, !Bit in Best. unfold y in Best. rewrite Nat.eqb_refl in Best.
    unfold sigma, g, d. destruct (c j); cbn [negb Nat.b2n] in Best; lra.
  - unfold p. lia.
  - intros. unfold X, planted, y. now cases.
Qed.
